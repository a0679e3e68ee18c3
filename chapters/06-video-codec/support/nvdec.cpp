#include "nvdec.hpp"

#include <cuda_runtime_api.h>

#include <fmt/format.h>

#include "base/error.hpp"
#include "nvdec_driver.hpp"

namespace kernelcraft {
namespace {

class HostDecoder {
 public:
  HostDecoder() = default;
  HostDecoder(const HostDecoder&) = delete;
  HostDecoder& operator=(const HostDecoder&) = delete;
  ~HostDecoder() {
    if (parser_ != nullptr) nvdec_.cuvidDestroyVideoParser(parser_);
    if (decoder_ != nullptr) nvdec_.cuvidDestroyDecoder(decoder_);
  }

  DecodedVideo decode(std::span<const std::uint8_t> stream, Codec codec) {
    CUVIDPARSERPARAMS params{};
    params.CodecType = cuvid_codec(codec);
    params.ulMaxNumDecodeSurfaces = 1;
    params.ulErrorThreshold = 100;  // a damaged picture must be reported, not dropped
    params.pUserData = this;
    params.pfnSequenceCallback = call<&HostDecoder::start>;
    params.pfnDecodePicture = call<&HostDecoder::decode_picture>;
    params.pfnDisplayPicture = call<&HostDecoder::download>;
    CUVIDSOURCEDATAPACKET all{0, stream.size(), stream.data(), 0};
    CUVIDSOURCEDATAPACKET end{CUVID_PKT_ENDOFSTREAM, 0, nullptr, 0};

    const bool is_parsed =
        succeeds(nvdec_.cuvidCreateVideoParser(&parser_, &params), "cuvidCreateVideoParser") &&
        succeeds(nvdec_.cuvidParseVideoData(parser_, &all), "cuvidParseVideoData") &&
        succeeds(nvdec_.cuvidParseVideoData(parser_, &end), "cuvidParseVideoData");
    if (is_out_of_memory_) {
      throw CourseError("NVDEC ran out of memory. Close other programs that use the GPU.");
    }
    if (is_parsed && video_.frames.empty()) fail("NVDEC found no picture in the stream.");
    return std::move(video_);
  }

 private:
  template <auto kMethod, class Argument>
  static int call(void* self, Argument* argument) {
    auto& decoder = *static_cast<HostDecoder*>(self);
    return decoder.video_.fault ? 0 : (decoder.*kMethod)(*argument);
  }

  // Returns what a callback must return to report a failure.
  int fail(std::string why) {
    if (!video_.fault) video_.fault = std::move(why);
    return 0;
  }

  bool succeeds(CUresult result, const char* function) {
    is_out_of_memory_ |= result == CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS) return true;
    fail(fmt::format("{} failed with error {}.", function, static_cast<int>(result)));
    return false;
  }

  int start(const CUVIDEOFORMAT& format) {
    if (decoder_ != nullptr) return fail("The stream changes its format on the way.");
    if (format.chroma_format != cudaVideoChromaFormat_420 || format.bit_depth_luma_minus8 != 0) {
      return fail("The stream is not 8-bit 4:2:0.");
    }
    format_ = format;
    video_.width = format.display_area.right - format.display_area.left;
    video_.height = format.display_area.bottom - format.display_area.top;

    CUVIDDECODECREATEINFO info{};
    info.CodecType = format.codec;
    info.ChromaFormat = format.chroma_format;
    info.ulWidth = info.ulTargetWidth = format.coded_width;
    info.ulHeight = info.ulTargetHeight = format.coded_height;
    info.ulNumDecodeSurfaces = format.min_num_decode_surfaces;
    info.ulNumOutputSurfaces = 1;
    if (!succeeds(nvdec_.cuvidCreateDecoder(&decoder_, &info), "cuvidCreateDecoder")) return 0;
    return format.min_num_decode_surfaces;
  }

  int decode_picture(CUVIDPICPARAMS& picture) {
    return succeeds(nvdec_.cuvidDecodePicture(decoder_, &picture), "cuvidDecodePicture") ? 1 : 0;
  }

  int download(const CUVIDPARSERDISPINFO& picture) {
    CUVIDPROCPARAMS params{};
    params.progressive_frame = picture.progressive_frame;
    unsigned long long surface = 0;
    unsigned pitch = 0;
    const CUresult mapped =
        nvdec_.cuvidMapVideoFrame(decoder_, picture.picture_index, &surface, &pitch, &params);
    if (!succeeds(mapped, "cuvidMapVideoFrame")) return 0;
    const bool is_copied = copy_frame(reinterpret_cast<const std::uint8_t*>(surface), pitch);
    nvdec_.cuvidUnmapVideoFrame(decoder_, surface);

    if (!is_copied) return fail("A decoded frame could not be copied to the host.");
    if (!is_damaged(picture.picture_index)) return 1;
    return fail(fmt::format("NVDEC found errors in frame {}.", video_.frames.size() - 1));
  }

  bool copy_frame(const std::uint8_t* surface, std::size_t pitch) {
    const std::size_t width = video_.width;
    const std::size_t height = video_.height;
    std::uint8_t* frame = video_.frames.emplace_back(width * height * 3 / 2).data();
    const auto copy_rows = [&](std::uint8_t* to, std::size_t first_row, std::size_t rows) {
      const std::uint8_t* from = surface + first_row * pitch + format_.display_area.left;
      return cudaMemcpy2D(to, width, from, pitch, width, rows, cudaMemcpyDeviceToHost) ==
             cudaSuccess;
    };
    const std::size_t top = format_.display_area.top;
    return copy_rows(frame, top, height) &&
           copy_rows(frame + width * height, format_.coded_height + top / 2, height / 2);
  }

  bool is_damaged(int picture_index) const {
    CUVIDGETDECODESTATUS status{};
    return nvdec_.cuvidGetDecodeStatus(decoder_, picture_index, &status) == CUDA_SUCCESS &&
           (status.decodeStatus == cuvidDecodeStatus_Error ||
            status.decodeStatus == cuvidDecodeStatus_Error_Concealed);
  }

  const CuvidFunctions& nvdec_ = nvdec_driver();
  CUvideoparser parser_ = nullptr;
  CUvideodecoder decoder_ = nullptr;
  CUVIDEOFORMAT format_{};
  DecodedVideo video_;
  bool is_out_of_memory_ = false;
};

}  // namespace

DecodedVideo decode_with_nvdec(std::span<const std::uint8_t> stream, Codec codec) {
  return HostDecoder().decode(stream, codec);
}

}  // namespace kernelcraft
