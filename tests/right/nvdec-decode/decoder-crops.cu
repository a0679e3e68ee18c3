// Lets the decoder crop, feeds the stream in small pieces, and keeps two frames mapped in turns.

#include <cuda_runtime.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

__global__ void convert_pairs(const uchar2* nv12, int pairs_in_pitch, int rows, uchar4* out,
                              int pairs_in_row) {
  const int y = blockIdx.x;
  for (int pair = threadIdx.x; pair < pairs_in_row; pair += blockDim.x) {
    const uchar2 luma = nv12[y * pairs_in_pitch + pair];
    const uchar2 uv = nv12[(rows + y / 2) * pairs_in_pitch + pair];
    const int u = uv.x - 128;
    const int v = uv.y - 128;
    for (int i = 0; i < 2; ++i) {
      const int gray = 298 * ((i == 0 ? luma.x : luma.y) - 16) + 128;
      const auto byte = [&](int chroma) { return min(255, max(0, gray + chroma) >> 8); };
      out[(y * pairs_in_row + pair) * 2 + i] =
          make_uchar4(byte(459 * v), byte(-55 * u - 136 * v), byte(541 * u), 255);
    }
  }
}

struct InFlight {
  unsigned long long surface;
  cudaEvent_t converted;
};

struct Job {
  const CuvidFunctions* api;
  uchar4* next;
  cudaStream_t stream;
  CUvideodecoder decoder = nullptr;
  VideoInfo info{};
  std::deque<InFlight> in_flight{};
  bool failed = false;

  bool ok(CUresult result) {
    failed |= result != CUDA_SUCCESS;
    return !failed;
  }

  void unmap_all_but(std::size_t kept) {
    for (; in_flight.size() > kept; in_flight.pop_front()) {
      cudaEventSynchronize(in_flight.front().converted);
      cudaEventDestroy(in_flight.front().converted);
      ok(api->cuvidUnmapVideoFrame(decoder, in_flight.front().surface));
    }
  }
};

static int sequence(void* user, CUVIDEOFORMAT* format) {
  Job& job = *static_cast<Job*>(user);
  CUVIDDECODECAPS caps{};
  caps.eCodecType = format->codec;
  caps.eChromaFormat = format->chroma_format;
  if (!job.ok(job.api->cuvidGetDecoderCaps(&caps))) return 0;
  job.failed = caps.bIsSupported == 0 || format->coded_width > caps.nMaxWidth;

  const auto& area = format->display_area;
  job.info = {area.right - area.left, area.bottom - area.top, 0};
  const int surfaces = format->min_num_decode_surfaces + 4;
  CUVIDDECODECREATEINFO create{};
  create.CodecType = format->codec;
  create.ChromaFormat = format->chroma_format;
  create.ulCreationFlags = cudaVideoCreate_PreferCUVID;
  create.ulWidth = format->coded_width;
  create.ulHeight = format->coded_height;
  create.display_area = {short(area.left), short(area.top), short(area.right), short(area.bottom)};
  create.ulTargetWidth = job.info.width;
  create.ulTargetHeight = job.info.height;
  create.ulNumDecodeSurfaces = surfaces;
  create.ulNumOutputSurfaces = 2;
  return job.ok(job.api->cuvidCreateDecoder(&job.decoder, &create)) ? surfaces : 0;
}

static int decode(void* user, CUVIDPICPARAMS* picture) {
  Job& job = *static_cast<Job*>(user);
  return job.ok(job.api->cuvidDecodePicture(job.decoder, picture));
}

static int display(void* user, CUVIDPARSERDISPINFO* picture) {
  Job& job = *static_cast<Job*>(user);
  job.unmap_all_but(1);
  CUVIDPROCPARAMS params{};
  params.progressive_frame = 1;
  params.output_stream = job.stream;
  InFlight frame{};
  unsigned pitch = 0;
  if (!job.ok(job.api->cuvidMapVideoFrame(job.decoder, picture->picture_index, &frame.surface,
                                          &pitch, &params))) {
    return 0;
  }
  convert_pairs<<<job.info.height, 64, 0, job.stream>>>(
      reinterpret_cast<const uchar2*>(frame.surface), pitch / 2, job.info.height, job.next,
      job.info.width / 2);
  cudaEventCreateWithFlags(&frame.converted, cudaEventDisableTiming);
  cudaEventRecord(frame.converted, job.stream);
  job.in_flight.push_back(frame);
  job.next += job.info.width * job.info.height;
  ++job.info.frames;
  return 1;
}

VideoInfo decode_to_rgba(const CuvidFunctions& nvdec, cudaVideoCodec codec,
                         std::span<const std::uint8_t> bitstream, uchar4* rgba,
                         cudaStream_t stream) {
  Job job{&nvdec, rgba, stream};
  CUVIDPARSERPARAMS params{};
  params.CodecType = codec;
  params.ulMaxNumDecodeSurfaces = 1;
  params.ulMaxDisplayDelay = 4;
  params.pUserData = &job;
  params.pfnSequenceCallback = sequence;
  params.pfnDecodePicture = decode;
  params.pfnDisplayPicture = display;
  CUvideoparser parser = nullptr;
  job.ok(nvdec.cuvidCreateVideoParser(&parser, &params));

  while (!job.failed && !bitstream.empty()) {
    const std::size_t size = std::min<std::size_t>(bitstream.size(), 100);
    CUVIDSOURCEDATAPACKET packet{0, size, bitstream.data(), 0};
    bitstream = bitstream.subspan(size);
    if (bitstream.empty()) packet.flags = CUVID_PKT_ENDOFSTREAM;
    job.ok(nvdec.cuvidParseVideoData(parser, &packet));
  }

  job.unmap_all_but(0);
  if (job.decoder != nullptr) nvdec.cuvidDestroyDecoder(job.decoder);
  if (parser != nullptr) nvdec.cuvidDestroyVideoParser(parser);
  if (job.failed) throw std::runtime_error("NVDEC failed");
  return job.info;
}
