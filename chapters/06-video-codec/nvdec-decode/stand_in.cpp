#include "stand_in.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "decoder_settings.hpp"
#include "output_surface.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kPictureBytes = 16;  // in the pretend stream

// A B-frame is predicted from the frame after it too, so that one comes first in the stream.
std::vector<int> frames_in_decode_order(const PretendClip& clip) {
  std::vector<int> order{0};
  for (int last = 0; last < clip.frames - 1;) {
    const int next = std::min(last + clip.b_frames + 1, clip.frames - 1);
    order.push_back(next);
    while (++last < next) order.push_back(last);
  }
  return order;
}

// The functions are plain C, and have no other way to find their stand-in.
NvdecStandIn::State* active = nullptr;

}  // namespace

struct NvdecStandIn::State {
  struct Parser {
    CUVIDPARSERPARAMS params;
    unsigned surfaces = 0;
    unsigned next_surface = 0;
    std::map<int, int> waiting{};  // the surface of each frame that is yet to be displayed
  };
  struct Decoder {
    CUVIDDECODECREATEINFO info;
    std::map<int, int> frame_in{};  // by surface
    std::vector<std::unique_ptr<OutputSurface>> outputs{};
  };

  PretendClip clip;
  const std::uint8_t* pictures;
  FailingCall failing;
  std::vector<int> order = frames_in_decode_order(clip);
  std::vector<std::uint8_t> bitstream{};

  std::optional<Parser> parser{};
  std::optional<Decoder> decoder{};
  std::size_t bytes_parsed = 0;
  std::size_t pictures_parsed = 0;
  int frames_displayed = 0;
  std::set<int> frames_mapped{};
  bool has_ended = false;
  Fault broken_rule{};

  CUresult refuse(std::string_view function, std::string_view rule) {
    if (!broken_rule) broken_rule = fmt::format("{}: {}", function, rule);
    return CUDA_ERROR_INVALID_VALUE;
  }

  bool must_fail(std::string_view function) {
    return function == failing.function && failing.number-- == 0;
  }

  bool is_decoder(CUvideodecoder handle) const { return decoder && handle == &*decoder; }
  bool is_parser(CUvideoparser handle) const { return parser && handle == &*parser; }

  CUresult create_parser(CUvideoparser* handle, CUVIDPARSERPARAMS* params) {
    constexpr std::string_view kName = "cuvidCreateVideoParser";
    if (must_fail(kName)) return CUDA_ERROR_OUT_OF_MEMORY;
    if (parser || bytes_parsed > 0) return refuse(kName, "one stream takes one parser.");
    if (params->CodecType != clip.codec) return refuse(kName, "CodecType is not the stream's.");
    if (!params->pfnSequenceCallback || !params->pfnDecodePicture || !params->pfnDisplayPicture) {
      return refuse(kName, "the sequence, decode and display callbacks must all be set.");
    }
    parser = Parser{*params};
    *handle = &*parser;
    return CUDA_SUCCESS;
  }

  CUresult parse(CUvideoparser handle, CUVIDSOURCEDATAPACKET* packet) {
    constexpr std::string_view kName = "cuvidParseVideoData";
    if (!is_parser(handle)) return refuse(kName, "the handle is not that of a living parser.");
    const auto rest = std::span(bitstream).subspan(bytes_parsed);
    const std::size_t size = packet->payload_size;
    if (size > rest.size() ||
        (size > 0 && !std::ranges::equal(rest.first(size), std::span(packet->payload, size)))) {
      return refuse(kName, "the packets must hold the stream's bytes, once and in order.");
    }
    bytes_parsed += size;
    const bool is_end = (packet->flags & CUVID_PKT_ENDOFSTREAM) != 0;
    if (is_end && bytes_parsed < bitstream.size()) {
      return refuse(kName, "CUVID_PKT_ENDOFSTREAM belongs on the last packet only.");
    }
    has_ended |= is_end;
    // Answers cut the stream into packets as they like, but each has a last one.
    if (is_end && must_fail(kName)) return CUDA_ERROR_UNKNOWN;
    if ((packet->flags & CUVID_PKT_ENDOFPICTURE) != 0 && size > kPictureBytes) {
      return refuse(kName, "CUVID_PKT_ENDOFPICTURE is for a packet of exactly one picture.");
    }

    // Unless it is told, a parser sees that a picture is complete only when the next one starts.
    const bool is_complete = is_end || (packet->flags & CUVID_PKT_ENDOFPICTURE) != 0;
    while ((pictures_parsed + 1) * kPictureBytes + (is_complete ? 0 : 1) <= bytes_parsed) {
      if (!parse_picture()) return CUDA_ERROR_UNKNOWN;
    }
    if (is_end && !display_all_but(0)) return CUDA_ERROR_UNKNOWN;
    if (is_end && (packet->flags & CUVID_PKT_NOTIFY_EOS) != 0) {
      parser->params.pfnDisplayPicture(parser->params.pUserData, nullptr);
    }
    return CUDA_SUCCESS;
  }

  bool announce_format() {
    CUVIDEOFORMAT format{};
    format.codec = clip.codec;
    format.frame_rate = {30, 1};
    format.progressive_sequence = 1;
    format.min_num_decode_surfaces = clip.min_surfaces;
    format.coded_width = clip.coded_width;
    format.coded_height = clip.coded_height;
    const Area& area = clip.display_area;
    format.display_area = {area.left, area.top, area.right, area.bottom};
    format.chroma_format = cudaVideoChromaFormat_420;
    const int reply = parser->params.pfnSequenceCallback(parser->params.pUserData, &format);
    if (reply <= 0) return false;

    parser->surfaces = reply > 1 ? reply : parser->params.ulMaxNumDecodeSurfaces;
    if (std::cmp_greater_equal(parser->surfaces, clip.min_surfaces)) return true;
    refuse("the sequence callback",
           fmt::format("it returned {}, which leaves the parser {} of the {} decode surfaces that "
                       "the stream needs. Return the decoder's number.",
                       reply, parser->surfaces, clip.min_surfaces));
    return false;
  }

  int take_free_surface() {
    for (;;) {
      const int surface = static_cast<int>(parser->next_surface++ % parser->surfaces);
      const auto waits_there = [&](const auto& entry) { return entry.second == surface; };
      if (std::ranges::none_of(parser->waiting, waits_there)) return surface;
    }
  }

  bool parse_picture() {
    if (pictures_parsed == 0 && !announce_format()) return false;
    CUVIDPICPARAMS picture{};
    picture.PicWidthInMbs = clip.coded_width / 16;
    picture.FrameHeightInMbs = clip.coded_height / 16;
    picture.CurrPicIdx = take_free_surface();
    picture.nBitstreamDataLen = kPictureBytes;
    picture.pBitstreamData = &bitstream[pictures_parsed * kPictureBytes];
    picture.intra_pic_flag = pictures_parsed == 0 ? 1 : 0;
    parser->waiting[order[pictures_parsed++]] = picture.CurrPicIdx;
    if (parser->params.pfnDecodePicture(parser->params.pUserData, &picture) == 0) return false;

    const std::size_t reordered = clip.b_frames > 0 ? 1 : 0;
    return display_all_but(
        std::min<std::size_t>(reordered + parser->params.ulMaxDisplayDelay, parser->surfaces - 1));
  }

  bool display_all_but(std::size_t kept) {
    while (parser->waiting.size() > kept) {
      CUVIDPARSERDISPINFO picture{};
      picture.picture_index = parser->waiting.extract(parser->waiting.begin()).mapped();
      picture.progressive_frame = 1;
      ++frames_displayed;
      if (parser->params.pfnDisplayPicture(parser->params.pUserData, &picture) == 0) return false;
    }
    return true;
  }

  CUresult destroy_parser(CUvideoparser handle) {
    if (!is_parser(handle)) {
      return refuse("cuvidDestroyVideoParser", "the handle is not that of a living parser.");
    }
    parser.reset();
    return CUDA_SUCCESS;
  }

  CUresult get_caps(CUVIDDECODECAPS* caps) {
    if (caps->eCodecType != clip.codec || caps->eChromaFormat != cudaVideoChromaFormat_420) {
      return refuse("cuvidGetDecoderCaps", "eCodecType and eChromaFormat are not the stream's.");
    }
    caps->bIsSupported = caps->nNumNVDECs = 1;
    caps->nOutputFormatMask = 1 << cudaVideoSurfaceFormat_NV12;
    caps->nMinWidth = caps->nMinHeight = 16;
    caps->nMaxWidth = caps->nMaxHeight = 4096;
    caps->nMaxMBCount = 65536;
    return CUDA_SUCCESS;
  }

  CUresult create_decoder(CUvideodecoder* handle, CUVIDDECODECREATEINFO* info) {
    constexpr std::string_view kName = "cuvidCreateDecoder";
    if (must_fail(kName)) return CUDA_ERROR_OUT_OF_MEMORY;
    if (decoder) return refuse(kName, "one stream takes one decoder, and it has one already.");
    if (const Fault objection = objection_to(*info, clip)) return refuse(kName, *objection);
    decoder = Decoder{*info};
    *handle = &*decoder;
    return CUDA_SUCCESS;
  }

  CUresult decode(CUvideodecoder handle, CUVIDPICPARAMS* picture) {
    constexpr std::string_view kName = "cuvidDecodePicture";
    if (!is_decoder(handle)) {
      return refuse(kName, "there is no such decoder. Create it in the sequence callback.");
    }
    if (!parser || pictures_parsed == 0 ||
        picture->pBitstreamData != &bitstream[(pictures_parsed - 1) * kPictureBytes]) {
      return refuse(kName, "it takes the decode callback's argument, during that callback.");
    }
    if (must_fail(kName)) return CUDA_ERROR_OUT_OF_MEMORY;
    if (parser->surfaces > decoder->info.ulNumDecodeSurfaces) {
      return refuse(kName, fmt::format("the parser cycles through {} surfaces, and the decoder has "
                                       "only {}. The sequence callback must return that number.",
                                       parser->surfaces, decoder->info.ulNumDecodeSurfaces));
    }
    const auto old = decoder->frame_in.find(picture->CurrPicIdx);
    if (old != decoder->frame_in.end() && !frames_mapped.contains(old->second)) {
      return refuse(kName, fmt::format("it overwrites frame {}, which was never mapped. A decode "
                                       "surface is reused after its display callback, so map the "
                                       "frame in that callback.",
                                       old->second));
    }
    decoder->frame_in[picture->CurrPicIdx] = order[pictures_parsed - 1];
    return CUDA_SUCCESS;
  }

  CUresult get_status(CUvideodecoder handle, int surface, CUVIDGETDECODESTATUS* status) {
    if (!is_decoder(handle)) return refuse("cuvidGetDecodeStatus", "there is no such decoder.");
    status->decodeStatus =
        decoder->frame_in.contains(surface) ? cuvidDecodeStatus_Success : cuvidDecodeStatus_Invalid;
    return CUDA_SUCCESS;
  }

  CUresult map(CUvideodecoder handle, int surface, unsigned long long* address, unsigned* pitch,
               CUVIDPROCPARAMS* params) {
    constexpr std::string_view kName = "cuvidMapVideoFrame";
    if (!is_decoder(handle)) return refuse(kName, "there is no such decoder.");
    auto& outputs = decoder->outputs;
    auto output = std::ranges::find(outputs, false, &OutputSurface::is_mapped);
    if (output == outputs.end()) {
      output = outputs.insert(output, std::make_unique<OutputSurface>(decoder->info));
    }
    // Even on failure: a caller that goes on regardless should hear why, and not just crash.
    *address = (*output)->address();
    *pitch = (*output)->pitch();

    if (outputs.size() > decoder->info.ulNumOutputSurfaces) {
      return refuse(kName, fmt::format("ulNumOutputSurfaces is {}, and that many frames are mapped "
                                       "already. Unmap each when its kernel has finished.",
                                       decoder->info.ulNumOutputSurfaces));
    }
    if (!decoder->frame_in.contains(surface)) {
      return refuse(kName, fmt::format("no picture has been decoded into surface {}.", surface));
    }
    if (params == nullptr) return refuse(kName, "it needs a CUVIDPROCPARAMS.");
    if (params->progressive_frame == 0 &&
        decoder->info.DeinterlaceMode != cudaVideoDeinterlaceMode_Weave) {
      return refuse(kName, "with progressive_frame = 0, the frame would be deinterlaced.");
    }
    if (must_fail(kName)) return CUDA_ERROR_OUT_OF_MEMORY;
    const int frame = decoder->frame_in[surface];
    frames_mapped.insert(frame);
    (*output)->map(pictures + frame * clip.frame_bytes(), params->output_stream);
    return CUDA_SUCCESS;
  }

  CUresult unmap(CUvideodecoder handle, unsigned long long address) {
    constexpr std::string_view kName = "cuvidUnmapVideoFrame";
    if (!is_decoder(handle)) return refuse(kName, "there is no such decoder.");
    const auto output = std::ranges::find(decoder->outputs, address, &OutputSurface::address);
    if (output == decoder->outputs.end() || !(*output)->is_mapped()) {
      return refuse(kName, "the address is not that of a mapped frame.");
    }
    (*output)->unmap();
    return CUDA_SUCCESS;
  }

  CUresult destroy_decoder(CUvideodecoder handle) {
    constexpr std::string_view kName = "cuvidDestroyDecoder";
    if (!is_decoder(handle)) return refuse(kName, "there is no such decoder.");
    const bool has_mapped = std::ranges::any_of(decoder->outputs, &OutputSurface::is_mapped);
    decoder.reset();
    return has_mapped ? refuse(kName, "a frame is still mapped.") : CUDA_SUCCESS;
  }
};

namespace {

template <auto kMethod, class... Arguments>
CUresult call(Arguments... arguments) {
  return (active->*kMethod)(arguments...);
}

template <class Result, class... Arguments>
Result not_offered(Arguments...) {
  active->refuse("the stand-in", "it has no video sources, and no reconfiguration.");
  return static_cast<Result>(1);  // as a CUresult, an invalid value
}

// With one thread, a lock has nothing to do.
template <class... Arguments>
CUresult succeed(Arguments...) {
  return CUDA_SUCCESS;
}

}  // namespace

NvdecStandIn::NvdecStandIn(const PretendClip& clip, const std::uint8_t* pictures,
                           FailingCall failing)
    : state_(new State{clip, pictures, failing}) {
  for (const int frame : state_->order) {
    std::vector<std::uint8_t>& bytes = state_->bitstream;
    bytes.insert(bytes.end(), {0, 0, 1});
    bytes.insert(bytes.end(), kPictureBytes - 3, static_cast<std::uint8_t>(0x41 + frame));
  }
  active = state_.get();
}

NvdecStandIn::~NvdecStandIn() { active = nullptr; }

const CuvidFunctions& NvdecStandIn::functions() {
  static const CuvidFunctions table{.cuvidGetDecoderCaps = call<&State::get_caps>,
                                    .cuvidCreateDecoder = call<&State::create_decoder>,
                                    .cuvidDestroyDecoder = call<&State::destroy_decoder>,
                                    .cuvidDecodePicture = call<&State::decode>,
                                    .cuvidGetDecodeStatus = call<&State::get_status>,
                                    .cuvidReconfigureDecoder = not_offered,
                                    .cuvidMapVideoFrame = call<&State::map>,
                                    .cuvidUnmapVideoFrame = call<&State::unmap>,
                                    .cuvidCtxLockCreate = succeed,
                                    .cuvidCtxLockDestroy = succeed,
                                    .cuvidCtxLock = succeed,
                                    .cuvidCtxUnlock = succeed,
                                    .cuvidCreateVideoSource = not_offered,
                                    .cuvidCreateVideoSourceW = not_offered,
                                    .cuvidDestroyVideoSource = not_offered,
                                    .cuvidSetVideoSourceState = not_offered,
                                    .cuvidGetVideoSourceState = not_offered,
                                    .cuvidGetSourceVideoFormat = not_offered,
                                    .cuvidGetSourceAudioFormat = not_offered,
                                    .cuvidCreateVideoParser = call<&State::create_parser>,
                                    .cuvidParseVideoData = call<&State::parse>,
                                    .cuvidDestroyVideoParser = call<&State::destroy_parser>,
                                    .lib = nullptr};
  return table;
}

std::span<const std::uint8_t> NvdecStandIn::bitstream() const { return state_->bitstream; }

Fault NvdecStandIn::broken_rule() const { return state_->broken_rule; }

Fault NvdecStandIn::work_left() const {
  const State& state = *state_;
  if (state.bytes_parsed < state.bitstream.size()) {
    return fmt::format("cuvidParseVideoData was given only {} of the stream's {} bytes.",
                       state.bytes_parsed, state.bitstream.size());
  }
  if (!state.has_ended) {
    return fmt::format(
        "the parser was never drained, and still held {} of the {} frames. End with a packet that "
        "has the flag CUVID_PKT_ENDOFSTREAM.",
        state.clip.frames - state.frames_displayed, state.clip.frames);
  }
  if (std::cmp_less(state.frames_mapped.size(), state.clip.frames)) {
    return fmt::format(
        "only {} of the {} frames were mapped. A callback that returns 0 stops the "
        "parser.",
        state.frames_mapped.size(), state.clip.frames);
  }
  return std::nullopt;
}

Fault NvdecStandIn::leak() const {
  if (state_->parser) return "cuvidDestroyVideoParser was not called.";
  if (state_->decoder) return "cuvidDestroyDecoder was not called.";
  return std::nullopt;
}

}  // namespace kernelcraft
