#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <clblast_c.h>

#include "base/result.h"

// clang-format off
#define FARRIER_OPENCL_CALLS(X) \
  X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) X(clCreateKernel) \
  X(clCreateProgramWithSource) X(clEnqueueMapBuffer) X(clEnqueueNDRangeKernel) \
  X(clEnqueueReadBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) X(clGetDeviceIDs) \
  X(clGetDeviceInfo) X(clGetPlatformIDs) X(clReleaseCommandQueue) X(clReleaseContext) \
  X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clSetKernelArg)
#define FARRIER_CLBLAST_CALLS(X) X(CLBlastDgemm) X(CLBlastHgemm) X(CLBlastSgemm)
// clang-format on

namespace farrier::burn {

struct OpenClApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name, not an expression.
#define FARRIER_DECLARE(name) std::add_pointer_t<decltype(::name)> name = nullptr;
  FARRIER_OPENCL_CALLS(FARRIER_DECLARE)
  FARRIER_CLBLAST_CALLS(FARRIER_DECLARE)
#undef FARRIER_DECLARE
};

/// Loaded at the first call.
const Result<OpenClApi>& openClApi();

}  // namespace farrier::burn
