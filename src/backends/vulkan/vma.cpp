// Compiles the VulkanMemoryAllocator, which ships as a header.
#define VMA_IMPLEMENTATION
#include <vk_mem_alloc.h>
