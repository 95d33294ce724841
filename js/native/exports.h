// How the functions that src/wasm.ts lists are offered to JavaScript.
#pragma once

#include <emscripten/bind.h>

#include "api/handles.h"
#include "host_backend.h"

namespace anygemm::js {

/// It takes its arguments as one object, and gives a status with its result or its message.
template <val (*Body)(Fields&)>
void export_as(const char* name) {
  emscripten::function(
      name, +[](val arguments) {
        val value;
        const ag_status status = guard([&] {
          Fields fields({std::move(arguments), ""});
          value = Body(fields);
        });
        if (status != AG_OK) value = val::u8string(ag_last_error());
        return object_of({{"status", val(status)}, {"value", value}});
      });
}

inline val job_to_js(ag_job* job) {
  return object_of({{"job", handle_of(job)}, {"steps", to_js(job->steps)}});
}

template <class Handle, void (*Destroy)(Handle*)>
val destroy(Fields& arguments) {
  Destroy(arguments["handle"].handle<Handle>());
  return {};
}

}  // namespace anygemm::js
