// The kernel dialect in CUDA C and HIP. prelude_opencl.h defines the same names.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;

// The last parameter of a kernel that takes an offset hides the function of the same name.
struct Offset {
  u32 along[3];
  __device__ u64 operator()(int d) const { return along[d]; }
};
static __device__ inline u64 global_offset(int) { return 0; }

#define KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__)
#define KERNEL_WITH_OFFSET(name, ...) \
  extern "C" __global__ void name##_with_offset(__VA_ARGS__, Offset global_offset)
#define SIZED_KERNEL(x, y, z, name, ...) KERNEL(name, __VA_ARGS__)
#define FUNCTION extern "C" __device__
#define GLOBAL
#define GLOBAL_VARIABLE __device__
#define SHARED __shared__

// A local argument arrives as an offset into the launch's dynamic shared memory.
extern __shared__ __attribute__((aligned(16))) u8 local_arguments[];
#define LOCAL_ARGUMENT(type, name) u64 name
#define LOCAL_POINTER(type, name) ((type *)(local_arguments + name))

#define ALONG(v, d) ((u64)((d) == 0 ? v.x : (d) == 1 ? v.y : v.z))
#define GLOBAL_OFFSET(d) global_offset(d)
#define LOCAL_ID(d) ALONG(threadIdx, d)
#define LOCAL_SIZE(d) ALONG(blockDim, d)
#define GROUP_ID(d) ALONG(blockIdx, d)
#define GROUP_COUNT(d) ALONG(gridDim, d)
#define GLOBAL_ID(d) (GROUP_ID(d) * LOCAL_SIZE(d) + LOCAL_ID(d) + GLOBAL_OFFSET(d))
#define GLOBAL_SIZE(d) (GROUP_COUNT(d) * LOCAL_SIZE(d))
#define SUB_GROUP_SIZE() ((u32)warpSize)
#define SUB_GROUP_LOCAL_ID() \
  ((u32)(((LOCAL_ID(2) * LOCAL_SIZE(1) + LOCAL_ID(1)) * LOCAL_SIZE(0) + LOCAL_ID(0)) % warpSize))

#define BARRIER() __syncthreads()
#define ATOMIC_ADD(pointer, value) atomicAdd(pointer, value)
#define ATOMIC_MAX(pointer, value) atomicMax(pointer, value)
