// Tells the host runtime of each launch from a file that nvcc compiles. Under
// Clang the lower pass does that.
//
// nvcc writes a kernel's stub after preprocessing, out of reach of any macro.
// So the names that launch become local symbols of the object file. CUDA has a
// twin of each for the other kind of default stream, and the functions here
// call that with the stream spelled out.

#ifndef FPSENTRY_RUNTIME_REWRITTEN_LAUNCHES_H
#define FPSENTRY_RUNTIME_REWRITTEN_LAUNCHES_H

#if defined(__NVCC__) && defined(__CUDACC__)

#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define __FPSENTRY_OWN "_ptsz"
#define __FPSENTRY_TWIN ""
#define __FPSENTRY_STREAM(Given) ((Given) ? (Given) : cudaStreamPerThread)
#else
#define __FPSENTRY_OWN ""
#define __FPSENTRY_TWIN "_ptsz"
#define __FPSENTRY_STREAM(Given) ((Given) ? (Given) : cudaStreamLegacy)
#endif

/// Starts the function that stands in for one of CUDA's, and declares its twin.
#define __FPSENTRY_STAND_IN(Name, ...)                                         \
  cudaError_t __fpsentry_twin_##Name(__VA_ARGS__) __asm__(                     \
      "cuda" #Name __FPSENTRY_TWIN);                                           \
  static __attribute__((used)) cudaError_t __fpsentry_##Name(                  \
      __VA_ARGS__) __asm__("__fpsentry_cuda" #Name);                           \
  static cudaError_t __fpsentry_##Name(__VA_ARGS__)

#define __FPSENTRY_LAUNCHER(Name)                                              \
  __FPSENTRY_STAND_IN(Name, const void *Kernel, dim3 Grid, dim3 Block,         \
                      void **Arguments, size_t Shared, cudaStream_t Stream) {  \
    Stream = __FPSENTRY_STREAM(Stream);                                        \
    __fpsentry_before_launch(__fpsentry_cuda, Kernel, Stream);                 \
    return __fpsentry_launched(__fpsentry_twin_##Name(                         \
        Kernel, Grid, Block, Arguments, Shared, Stream));                      \
  }

#pragma GCC visibility push(default)
extern "C" {
void __fpsentry_before_launch(const void *Runtime, const void *Kernel,
                              void *Stream);
void __fpsentry_after_launch(cudaError_t Status,
                             const char *(*Describe)(cudaError_t));
void __fpsentry_before_reference(const void *Runtime, const void *Given,
                                 int Kind);
void __fpsentry_before_graph_launch(void *Stream);
void __fpsentry_before_unload(const void *Address);
// The headers overload this name.
int __fpsentry_symbol_address(void **,
                              const void *) __asm__("cudaGetSymbolAddress");

static void *const __fpsentry_cuda[] = {
    (void *)cudaGetFuncBySymbol, (void *)__fpsentry_symbol_address,
    (void *)cudaPeekAtLastError, (void *)cudaGetLastError};

static __attribute__((destructor)) void __fpsentry_unload() {
  __fpsentry_before_unload(__fpsentry_cuda);
}

static inline cudaError_t __fpsentry_launched(cudaError_t Status) {
  __fpsentry_after_launch(Status, cudaGetErrorString);
  return Status;
}

__FPSENTRY_LAUNCHER(LaunchKernel)
__FPSENTRY_LAUNCHER(LaunchCooperativeKernel)

__FPSENTRY_STAND_IN(LaunchKernelExC, const cudaLaunchConfig_t *Given,
                    const void *Kernel, void **Arguments) {
  if (!Given)
    return __fpsentry_twin_LaunchKernelExC(Given, Kernel, Arguments);
  cudaLaunchConfig_t Config = *Given;
  Config.stream = __FPSENTRY_STREAM(Config.stream);
  __fpsentry_before_launch(__fpsentry_cuda, Kernel, Config.stream);
  return __fpsentry_launched(
      __fpsentry_twin_LaunchKernelExC(&Config, Kernel, Arguments));
}

/// A stub launches by the handle that this gives it. The host runtime needs the
/// kernel's symbol.
static __attribute__((used)) cudaError_t
__fpsentry_handle(const void **, const void *) __asm__("__fpsentry_handle");
static cudaError_t __fpsentry_handle(const void **Handle, const void *Kernel) {
  *Handle = Kernel;
  return cudaSuccess;
}
}
#pragma GCC visibility pop

#ifndef __CUDA_ARCH__
#define __FPSENTRY_REDIRECT(Prefix, Name)                                      \
  ".set " Prefix Name __FPSENTRY_OWN ", __fpsentry_" Name "\n"
// clang-format off
__asm__(".set __cudaGetKernel, __fpsentry_handle\n"
        __FPSENTRY_REDIRECT("__", "cudaLaunchKernel")
        __FPSENTRY_REDIRECT("", "cudaLaunchKernel")
        __FPSENTRY_REDIRECT("", "cudaLaunchCooperativeKernel")
        __FPSENTRY_REDIRECT("", "cudaLaunchKernelExC"));
// clang-format on
#endif

// The headers may define this one's twin themselves, and kernels can call it.
static inline __host__ __device__ cudaStream_t
__fpsentry_graph_stream(cudaStream_t Stream) {
#ifndef __CUDA_ARCH__
  __fpsentry_before_graph_launch(__FPSENTRY_STREAM(Stream));
#endif
  return Stream;
}

#undef cudaGraphLaunch
#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define cudaGraphLaunch(A, ...)                                                \
  cudaGraphLaunch_ptsz(A, __fpsentry_graph_stream(__VA_ARGS__))
#else
#define cudaGraphLaunch(A, ...)                                                \
  cudaGraphLaunch(A, __fpsentry_graph_stream(__VA_ARGS__))
#endif

// These calls have no twin. Each names a kernel in its last argument, and Kind
// is a KernelReference.
template <int Kind, typename T> static T *__fpsentry_refer(T *Given) {
  __fpsentry_before_reference(__fpsentry_cuda, (const void *)Given, Kind);
  return Given;
}
template <int Kind>
static decltype(nullptr) __fpsentry_refer(decltype(nullptr)) {
  return nullptr;
}

#define cudaGetKernel(A, ...) cudaGetKernel(A, __fpsentry_refer<0>(__VA_ARGS__))
#define cudaGetFuncBySymbol(A, ...)                                            \
  cudaGetFuncBySymbol(A, __fpsentry_refer<0>(__VA_ARGS__))
#define cudaGraphAddKernelNode(A, B, C, D, ...)                                \
  cudaGraphAddKernelNode(A, B, C, D, __fpsentry_refer<1>(__VA_ARGS__))
#define cudaGraphKernelNodeSetParams(A, ...)                                   \
  cudaGraphKernelNodeSetParams(A, __fpsentry_refer<1>(__VA_ARGS__))
#define cudaGraphExecKernelNodeSetParams(A, B, ...)                            \
  cudaGraphExecKernelNodeSetParams(A, B, __fpsentry_refer<1>(__VA_ARGS__))
#if CUDART_VERSION < 13000
#define cudaGraphAddNode(A, B, C, D, ...)                                      \
  cudaGraphAddNode(A, B, C, D, __fpsentry_refer<2>(__VA_ARGS__))
#define cudaGraphAddNode_v2(A, B, C, D, E, ...)                                \
  cudaGraphAddNode_v2(A, B, C, D, E, __fpsentry_refer<2>(__VA_ARGS__))
#else
#define cudaGraphAddNode(A, B, C, D, E, ...)                                   \
  cudaGraphAddNode(A, B, C, D, E, __fpsentry_refer<2>(__VA_ARGS__))
#endif
#define cudaGraphNodeSetParams(A, ...)                                         \
  cudaGraphNodeSetParams(A, __fpsentry_refer<2>(__VA_ARGS__))
#define cudaGraphExecNodeSetParams(A, B, ...)                                  \
  cudaGraphExecNodeSetParams(A, B, __fpsentry_refer<2>(__VA_ARGS__))

#endif
#endif
