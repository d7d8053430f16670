// The kernel dialect in OpenCL C. prelude_cuda.h defines the same names.
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef int i32;
typedef long i64;

#define KERNEL(name, ...) __kernel void name(__VA_ARGS__)
#define SIZED_KERNEL(x, y, z, name, ...) \
  __kernel __attribute__((reqd_work_group_size(x, y, z))) void name(__VA_ARGS__)
#define FUNCTION
#define GLOBAL __global
#define GLOBAL_VARIABLE __global
#define SHARED __local
#define LOCAL_ARGUMENT(type, name) __local type *name
#define LOCAL_POINTER(type, name) (name)

#define GLOBAL_ID(d) get_global_id(d)
#define GLOBAL_SIZE(d) get_global_size(d)
#define GLOBAL_OFFSET(d) get_global_offset(d)
#define LOCAL_ID(d) get_local_id(d)
#define LOCAL_SIZE(d) get_local_size(d)
#define GROUP_ID(d) get_group_id(d)
#define GROUP_COUNT(d) get_num_groups(d)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define SUB_GROUP_SIZE() get_max_sub_group_size()
#define SUB_GROUP_LOCAL_ID() get_sub_group_local_id()

#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_ADD(pointer, value) atomic_add(pointer, value)
#define ATOMIC_MAX(pointer, value) atomic_max(pointer, value)
