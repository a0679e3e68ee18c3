#pragma once

// Pictures that are predicted from the one before, on the CPU: the judge and the yardstick of
// mini-encoder.

#include "harness/fault.hpp"
#include "macroblock.hpp"

namespace kernelcraft::video {

// A stream of this course derives chroma's from luma's, but an encoder is given both.
struct Qps {
  int luma;
  int chroma = chroma_qp_for(luma);
};

// Why no valid stream can say this, if none can. Ask before decoding or writing it.
Fault why_not_codable(const CodedPicture& coded, Qps qps);

// What every H.264 decoder shows.
Picture decode_inter_picture(const CodedPicture& coded, const Picture& reference, Qps qps);

// Where an encoder's reconstruction departs from that, and why.
Fault drift_in(const Picture& reconstruction, const CodedPicture& coded, const Picture& reference,
               Qps qps);

// The search of motion-search, and the quantiser of transform-quantize.
EncodedPicture encode_inter_picture(const Picture& source, const Picture& reference, int qp);

}  // namespace kernelcraft::video
