"""Writes a C library that forwards webgpu.h's functions to the Dawn inside npm's `webgpu`.

That file exports none of them, but keeps their symbols. With the library in LD_PRELOAD, a program
that was linked with another implementation runs on Dawn.
"""

import re
import subprocess
import sys
from pathlib import Path

OPENING = """#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <webgpu/webgpu.h>

static char* base;

__attribute__((constructor)) static void open_dawn(void) {{
  const char* path = getenv("ANYGEMM_DAWN_NODE");
  void* dawn = dlopen(path ? path : "{path}", RTLD_NOW);
  if (!dawn) exit(fprintf(stderr, "%s\\n", dlerror()));
  base = (char*)dlsym(dawn, "napi_register_module_v1") - {napi_register_module_v1};
  const void* procs = ((const void* (*)(void))(base + {_ZN4dawn6native8GetProcsEv}))();
  ((void (*)(const void*))(base + {dawnProcSetProcs}))(procs);
}}
"""
PROTOTYPE = r"^(?:WGPU_EXPORT|__attribute__\(\(weak\)\)) (.*) (wgpu\w+)\(([^)]*)\)"


def main():
    output, dawn, *headers = map(Path, sys.argv[1:])
    symbols = subprocess.check_output(["nm", dawn], text=True)
    offsets = {name: f"0x{at}" for at, name in re.findall(r"^(\w+) [tT] (\w+)$", symbols, re.M)}
    lines = [OPENING.format(path=dawn, **offsets)]
    # Dawn's binding for Node is never called, but must link.
    lines += [f"void {name}(void) {{ abort(); }}" for name in re.findall(r"U (napi_\w+)", symbols)]
    for header in headers:
        for result, name, parameters in re.findall(PROTOTYPE, header.read_text(), re.M):
            if name in offsets:
                arguments = ", ".join(re.findall(r"(\w+)(?:,|$)", parameters))
                call = f"((__typeof__(&{name}))(base + {offsets[name]}))({arguments})"
                lines.append(f"{result} {name}({parameters}) {{ return {call}; }}")
    output.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
