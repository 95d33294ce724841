/* An application that owns its Vulkan device. It records a shader of its own, an anygemm linear
 * layer and another shader into one command buffer, and submits once: y = (x * x) W^T / 2. */
#include <anygemm/vulkan.h>
#include <string.h>

#include "layer.h"

#define VK(call) require((call) >= VK_SUCCESS, #call " failed")

/* ---- The application's own Vulkan ---- */

static VkPhysicalDevice gpu;
static VkDevice device;

typedef struct {
  VkBuffer handle;
  VkDeviceMemory memory;
  void* mapped;
  size_t size;
} Buffer;

typedef struct {
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkDescriptorPool pool;
  VkDescriptorSet set;
} Shader;

static uint32_t compute_family(void) {
  VkQueueFamilyProperties families[16];
  uint32_t count = 16, family = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &count, families);
  while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) ++family;
  require(family < count, "the device has no compute queue");
  return family;
}

static Buffer create_buffer(const void* data, size_t size) {
  Buffer buffer = {.size = size};
  const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  VK(vkCreateBuffer(device, &info, NULL, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(gpu, &offered);
  uint32_t type = 0; /* Vulkan promises a coherent one. */
  while (!(needs.memoryTypeBits >> type & 1) ||
         !(offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
    ++type;
  }
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needs.size, .memoryTypeIndex = type};
  VK(vkAllocateMemory(device, &allocation, NULL, &buffer.memory));
  VK(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  VK(vkMapMemory(device, buffer.memory, 0, size, 0, &buffer.mapped));
  if (data) memcpy(buffer.mapped, data, size);
  return buffer;
}

static void destroy_buffer(Buffer buffer) {
  vkDestroyBuffer(device, buffer.handle, NULL);
  vkFreeMemory(device, buffer.memory, NULL);
}

static VkShaderModule load_module(const char* path) {
  uint32_t code[1024];
  FILE* file = fopen(path, "rb");
  require(file != NULL, "a compiled shader is missing");
  const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = fread(code, 1, sizeof code, file),
                                         .pCode = code};
  fclose(file);
  VkShaderModule module;
  VK(vkCreateShaderModule(device, &info, NULL, &module));
  return module;
}

/* A shader that works on one buffer, in place. */
static Shader create_shader(const char* path, Buffer buffer) {
  const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  Shader shader;
  const VkDescriptorSetLayoutCreateInfo set_layout = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
      .pBindings = &(VkDescriptorSetLayoutBinding){0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  VK(vkCreateDescriptorSetLayout(device, &set_layout, NULL, &shader.set_layout));
  const VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = 1,
                                             .pSetLayouts = &shader.set_layout};
  VK(vkCreatePipelineLayout(device, &layout, NULL, &shader.layout));
  const VkComputePipelineCreateInfo pipeline = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = load_module(path), .pName = "main"},
      .layout = shader.layout};
  VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline, NULL, &shader.pipeline));
  vkDestroyShaderModule(device, pipeline.stage.module, NULL);

  const VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = 1, .poolSizeCount = 1,
                                           .pPoolSizes = &(VkDescriptorPoolSize){storage, 1}};
  VK(vkCreateDescriptorPool(device, &pool, NULL, &shader.pool));
  const VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = shader.pool, .descriptorSetCount = 1,
                                           .pSetLayouts = &shader.set_layout};
  VK(vkAllocateDescriptorSets(device, &set, &shader.set));
  const VkWriteDescriptorSet write = {
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = shader.set, .descriptorCount = 1,
      .descriptorType = storage,
      .pBufferInfo = &(VkDescriptorBufferInfo){buffer.handle, 0, buffer.size}};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return shader;
}

static void destroy_shader(Shader shader) {
  vkDestroyDescriptorPool(device, shader.pool, NULL);
  vkDestroyPipeline(device, shader.pipeline, NULL);
  vkDestroyPipelineLayout(device, shader.layout, NULL);
  vkDestroyDescriptorSetLayout(device, shader.set_layout, NULL);
}

static void dispatch(VkCommandBuffer commands, Shader shader, uint32_t count) {
  const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
  vkCmdBindPipeline(commands, compute, shader.pipeline);
  vkCmdBindDescriptorSets(commands, compute, shader.layout, 0, 1, &shader.set, 0, NULL);
  vkCmdDispatch(commands, count, 1, 1);
}

/* Later shaders, and the host, see what earlier shaders wrote. */
static void barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier memory = {
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &memory, 0, NULL, 0, NULL);
}

static VkCommandBuffer begin_commands(VkCommandPool pool) {
  const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands;
  VK(vkAllocateCommandBuffers(device, &info, &commands));
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  VK(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

static void submit_and_wait(VkCommandBuffer commands, uint32_t family) {
  VK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, family, 0, &queue);
  const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  VK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(queue));
}

/* ---- With anygemm ---- */

static ag_buffer* wrap(ag_device* borrowed, Buffer buffer) {
  ag_buffer* wrapped = NULL;
  check(ag_vk_buffer_wrap(borrowed, buffer.handle, buffer.size, &wrapped));
  return wrapped;
}

static void run(ag_device* borrowed, uint32_t family) {
  const Buffer x = create_buffer(kX, sizeof kX), w = create_buffer(kW, sizeof kW);
  const Buffer y = create_buffer(NULL, sizeof(float[M][N]));
  const Shader square = create_shader(SHADERS "/square.spv", x);
  const Shader halve = create_shader(SHADERS "/halve.spv", y);
  const Layer layer =
      create_layer(borrowed, wrap(borrowed, x), wrap(borrowed, w), wrap(borrowed, y));
  const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = family};
  VkCommandPool pool;
  VK(vkCreateCommandPool(device, &info, NULL, &pool));

  VkCommandBuffer commands = begin_commands(pool);
  check(ag_vk_job_record(layer.pack, commands));
  dispatch(commands, square, M * K);
  barrier(commands);
  check(ag_vk_job_record(layer.multiply, commands));
  barrier(commands);
  dispatch(commands, halve, M * N);
  barrier(commands);
  submit_and_wait(commands, family);
  print_result(y.mapped);

  vkDestroyCommandPool(device, pool, NULL);
  destroy_layer(layer);
  destroy_shader(square);
  destroy_shader(halve);
  destroy_buffer(x);
  destroy_buffer(w);
  destroy_buffer(y);
}

int main(void) {
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  VkInstance instance;
  VK(vkCreateInstance(&instance_info, NULL, &instance));
  uint32_t count = 1;
  VK(vkEnumeratePhysicalDevices(instance, &count, &gpu));
  require(count == 1, "there is no Vulkan device");

  /* Enable what makes anygemm fast. It would run with none of it. */
  const ag_vk_adapter adapter = {vkGetInstanceProcAddr, instance, application.apiVersion, gpu};
  ag_vk_features wanted;
  check(ag_vk_query_features(&adapter, &wanted));
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = compute_family(), .queueCount = 1,
                                         .pQueuePriorities = &(float){1}};
  const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &wanted.core,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = wanted.extension_count,
                                   .ppEnabledExtensionNames = wanted.extensions};
  VK(vkCreateDevice(gpu, &info, NULL, &device));

  ag_device* borrowed = NULL;
  check(ag_vk_device_borrow(&(ag_vk_device){adapter, device, &info}, NULL, &borrowed));
  run(borrowed, queue.queueFamilyIndex);

  ag_device_destroy(borrowed);
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(instance, NULL);
  return 0;
}
