// Preloaded into farrier-burn to play a GPU that computes wrongly: on the first device that
// returns a large result, one bit of each such result is flipped. The verdict is farrier-burn's
// own.

#include <CL/cl.h>
#include <dlfcn.h>

#include <atomic>

extern "C" cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer,
                                      cl_bool blocking_read, size_t offset, size_t size, void* ptr,
                                      cl_uint num_events_in_wait_list,
                                      const cl_event* event_wait_list, cl_event* event) {
  static const auto kReal =
      reinterpret_cast<decltype(&clEnqueueReadBuffer)>(dlsym(RTLD_NEXT, "clEnqueueReadBuffer"));
  static std::atomic<cl_command_queue> victim = nullptr;
  constexpr size_t kLargeBytes = 4096;
  constexpr size_t kExponentByte = 1027;

  const cl_int status = kReal(command_queue, buffer, blocking_read, offset, size, ptr,
                              num_events_in_wait_list, event_wait_list, event);
  if (size < kLargeBytes || blocking_read == CL_FALSE) return status;
  cl_command_queue none = nullptr;
  victim.compare_exchange_strong(none, command_queue);
  if (victim == command_queue) static_cast<unsigned char*>(ptr)[kExponentByte] ^= 1U;
  return status;
}
