// The runtime calls that the generated host program makes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

using aclError = int;
using aclrtStream = void *;
constexpr aclError ACL_SUCCESS = 0;
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST };

aclError aclInit(const char *configPath);
aclError aclFinalize();
aclError aclrtMalloc(void **at, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void *at);
aclError aclrtMemcpy(void *dst, size_t room, const void *src, size_t bytes, aclrtMemcpyKind kind);
aclError aclrtMemset(void *at, size_t room, int32_t value, size_t bytes);
inline aclError aclrtMallocHost(void **at, size_t bytes) { return (*at = std::malloc(bytes)) == nullptr; }
inline aclError aclrtFreeHost(void *at) { return std::free(at), ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream *) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
