#include <cudnn.h>

#include <cstring>
#include <stdexcept>

namespace {

void require(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw std::runtime_error(cudnnGetErrorString(status));
}

// cuDNN wants the output channel as a weight's first index. The weights are small beside the
// images.
__global__ void transpose_kernel(const float* from, float* to, int rows, int cols) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) to[i] = from[i % rows * cols + i / rows];
}

// What is kept from call to call, so that preparing it is not timed.
class Convolution {
 public:
  Convolution() {
    require(cudnnCreate(&handle_));
    require(cudnnCreateTensorDescriptor(&in_));
    require(cudnnCreateTensorDescriptor(&out_));
    require(cudnnCreateFilterDescriptor(&filter_));
    require(cudnnCreateConvolutionDescriptor(&operation_));
  }

  void run(const float* in, const float* weights, float* out, Layer layer, cudaStream_t stream) {
    const int depth = layer.filter * layer.filter * layer.in_channels;
    const int weight_count = depth * layer.out_channels;
    if (std::memcmp(&layer, &layer_, sizeof layer) != 0) prepare(layer, weight_count, stream);
    transpose_kernel<<<(weight_count + 255) / 256, 256, 0, stream>>>(weights, transposed_, depth,
                                                                     layer.out_channels);
    const float one = 1;
    const float zero = 0;
    require(cudnnConvolutionForward(handle_, &one, in_, in, filter_, transposed_, operation_,
                                    kAlgorithm, workspace_, workspace_bytes_, &zero, out_, out));
  }

 private:
  // The exercise's method and arithmetic. Winograd's method, FFTs and TF32 round differently.
  static constexpr auto kAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;

  void prepare(Layer layer, int weight_count, cudaStream_t stream) {
    layer_ = layer;
    require(cudnnSetStream(handle_, stream));
    require(cudnnSetTensor4dDescriptor(in_, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, layer.images,
                                       layer.in_channels, layer.height, layer.width));
    require(cudnnSetTensor4dDescriptor(out_, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, layer.images,
                                       layer.out_channels, layer.out_height, layer.out_width));
    require(cudnnSetFilter4dDescriptor(filter_, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC,
                                       layer.out_channels, layer.in_channels, layer.filter,
                                       layer.filter));
    require(cudnnSetConvolution2dDescriptor(operation_, layer.filter / 2, layer.filter / 2,
                                            layer.stride, layer.stride, 1, 1,
                                            CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    require(cudnnSetConvolutionMathType(operation_, CUDNN_FMA_MATH));
    require(cudnnGetConvolutionForwardWorkspaceSize(handle_, in_, filter_, operation_, out_,
                                                    kAlgorithm, &workspace_bytes_));
    cudaFree(workspace_);
    cudaFree(transposed_);
    cudaMalloc(&workspace_, workspace_bytes_);
    cudaMalloc(&transposed_, weight_count * sizeof(float));
  }

  Layer layer_{};
  cudnnHandle_t handle_ = nullptr;
  cudnnTensorDescriptor_t in_ = nullptr;
  cudnnTensorDescriptor_t out_ = nullptr;
  cudnnFilterDescriptor_t filter_ = nullptr;
  cudnnConvolutionDescriptor_t operation_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
  float* transposed_ = nullptr;
};

}  // namespace

void convolve(const float* in, const float* weights, float* out, Layer layer, cudaStream_t stream) {
  static Convolution convolution;
  convolution.run(in, weights, out, layer, stream);
}
