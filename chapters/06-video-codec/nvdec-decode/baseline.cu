// The baseline: decoding delivers frames in host memory, as video libraries do by default, and the
// conversion uploads them again. All else is as in the solution, and both buffers are reused.

#include <cuda_runtime.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

__device__ unsigned char to_byte(int scaled) { return min(max((scaled + 128) >> 8, 0), 255); }

// BT.709 in limited range, with the weights in 256ths.
__device__ uchar4 to_rgba(int y, int u, int v) {
  const int gray = 298 * (y - 16);
  return {to_byte(gray + 459 * (v - 128)), to_byte(gray - 55 * (u - 128) - 136 * (v - 128)),
          to_byte(gray + 541 * (u - 128)), 255};
}

// `luma` and `chroma` point at the first pixel that is displayed.
__global__ void convert_kernel(const std::uint8_t* luma, const std::uint8_t* chroma, int pitch,
                               uchar4* rgba, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const std::uint8_t* uv = chroma + y / 2 * pitch + x / 2 * 2;
  rgba[y * width + x] = to_rgba(luma[y * pitch + x], uv[0], uv[1]);
}

// For both kinds of status: CUresult and cudaError_t are 0 on success.
void check(int status, const std::string& what) {
  if (status != 0) throw std::runtime_error(what + " failed with error " + std::to_string(status));
}

struct Decoder {
  const CuvidFunctions& nvdec;
  uchar4* rgba;
  cudaStream_t stream;

  CUvideoparser parser = nullptr;
  CUvideodecoder decoder = nullptr;
  CUVIDEOFORMAT format{};
  VideoInfo video{};
  std::exception_ptr error{};  // of a callback
  std::vector<std::uint8_t> on_host{};
  std::uint8_t* on_device = nullptr;

  ~Decoder() {
    cudaFree(on_device);
    if (parser != nullptr) nvdec.cuvidDestroyVideoParser(parser);
    if (decoder != nullptr) nvdec.cuvidDestroyDecoder(decoder);
  }

  int on_sequence(const CUVIDEOFORMAT& found) {
    format = found;
    video.width = format.display_area.right - format.display_area.left;
    video.height = format.display_area.bottom - format.display_area.top;

    CUVIDDECODECREATEINFO info{};
    info.CodecType = format.codec;
    info.ChromaFormat = format.chroma_format;
    info.OutputFormat = cudaVideoSurfaceFormat_NV12;
    // Any other target size would make the decoder scale the picture.
    info.ulWidth = info.ulTargetWidth = format.coded_width;
    info.ulHeight = info.ulTargetHeight = format.coded_height;
    info.ulNumDecodeSurfaces = format.min_num_decode_surfaces;
    info.ulNumOutputSurfaces = 1;
    check(nvdec.cuvidCreateDecoder(&decoder, &info), "cuvidCreateDecoder");
    on_host.resize(format.coded_width * format.coded_height * 3 / 2);
    check(cudaMalloc(&on_device, on_host.size()), "cudaMalloc");
    return format.min_num_decode_surfaces;  // the parser must use just as many
  }

  int on_decode(CUVIDPICPARAMS& picture) {
    check(nvdec.cuvidDecodePicture(decoder, &picture), "cuvidDecodePicture");
    return 1;
  }

  int on_display(const CUVIDPARSERDISPINFO& picture) {
    CUVIDPROCPARAMS params{};
    params.progressive_frame = picture.progressive_frame;
    params.output_stream = stream;
    unsigned long long surface = 0;
    unsigned pitch = 0;
    check(nvdec.cuvidMapVideoFrame(decoder, picture.picture_index, &surface, &pitch, &params),
          "cuvidMapVideoFrame");

    const std::size_t width = format.coded_width;
    const cudaError_t downloaded =
        cudaMemcpy2DAsync(on_host.data(), width, reinterpret_cast<const void*>(surface), pitch,
                          width, on_host.size() / width, cudaMemcpyDeviceToHost, stream);
    const cudaError_t waited = cudaStreamSynchronize(stream);
    check(nvdec.cuvidUnmapVideoFrame(decoder, surface), "cuvidUnmapVideoFrame");
    check(downloaded, "The download");
    check(waited, "The download");

    check(
        cudaMemcpyAsync(on_device, on_host.data(), on_host.size(), cudaMemcpyHostToDevice, stream),
        "The upload");
    convert(on_device, width);
    ++video.frames;
    return 1;
  }

  void convert(const std::uint8_t* surface, std::size_t pitch) const {
    const auto& area = format.display_area;
    const std::uint8_t* luma = surface + area.top * pitch + area.left;
    // The chroma follows all rows of the surface: 1,088, say, where 1,080 are displayed.
    const std::uint8_t* chroma = surface + (format.coded_height + area.top / 2) * pitch + area.left;
    uchar4* frame = rgba + static_cast<std::size_t>(video.frames) * video.width * video.height;

    const dim3 block(32, 8);
    const dim3 grid((video.width + block.x - 1) / block.x, (video.height + block.y - 1) / block.y);
    convert_kernel<<<grid, block, 0, stream>>>(luma, chroma, pitch, frame, video.width,
                                               video.height);
  }

  // The callbacks run inside this call.
  void parse(std::span<const std::uint8_t> bytes, unsigned flags) {
    CUVIDSOURCEDATAPACKET packet{};
    packet.flags = flags;
    packet.payload = bytes.data();
    packet.payload_size = bytes.size();
    const CUresult status = nvdec.cuvidParseVideoData(parser, &packet);
    if (error) std::rethrow_exception(error);
    check(status, "cuvidParseVideoData");
  }
};

// Lets the parser call a method. It is a C library, so an exception waits until it has returned.
template <auto kMethod, class Argument>
int callback(void* user_data, Argument* argument) {
  Decoder& self = *static_cast<Decoder*>(user_data);
  try {
    if (!self.error) return (self.*kMethod)(*argument);
  } catch (...) {
    self.error = std::current_exception();
  }
  return 0;
}

VideoInfo decode_to_rgba(const CuvidFunctions& nvdec, cudaVideoCodec codec,
                         std::span<const std::uint8_t> bitstream, uchar4* rgba,
                         cudaStream_t stream) {
  Decoder decoder{nvdec, rgba, stream};

  CUVIDPARSERPARAMS params{};
  params.CodecType = codec;
  params.ulMaxNumDecodeSurfaces = 1;  // until on_sequence knows better
  params.ulMaxDisplayDelay = 2;       // the engine works ahead while a frame is converted
  params.pUserData = &decoder;
  params.pfnSequenceCallback = callback<&Decoder::on_sequence>;
  params.pfnDecodePicture = callback<&Decoder::on_decode>;
  params.pfnDisplayPicture = callback<&Decoder::on_display>;
  check(nvdec.cuvidCreateVideoParser(&decoder.parser, &params), "cuvidCreateVideoParser");

  decoder.parse(bitstream, 0);
  decoder.parse({}, CUVID_PKT_ENDOFSTREAM);  // the parser still holds the last few frames
  return decoder.video;
}
