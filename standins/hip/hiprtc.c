/* A stand-in for libhiprtc that forwards to NVRTC, so the suite compiles kernels the usual way.
 *
 * The two libraries agree on signatures and result codes. Neither header is needed for so few.
 */
#include <stdio.h>
#include <string.h>

int nvrtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);
int nvrtcDestroyProgram(void **);
int nvrtcCompileProgram(void *, int, const char **);
int nvrtcGetProgramLogSize(void *, size_t *);
int nvrtcGetProgramLog(void *, char *);
int nvrtcGetCUBINSize(void *, size_t *);
int nvrtcGetCUBIN(void *, char *);
int nvrtcGetPTXSize(void *, size_t *);
int nvrtcGetPTX(void *, char *);
int nvrtcVersion(int *, int *);

int hiprtcVersion(int *major, int *minor) { return nvrtcVersion(major, minor); }

int hiprtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                        const char **headers, const char **header_names) {
  return nvrtcCreateProgram(program, source, name, header_count, headers, header_names);
}

int hiprtcDestroyProgram(void **program) { return nvrtcDestroyProgram(program); }

/* Translates the two options that the suite uses. */
int hiprtcCompileProgram(void *program, int count, const char **options) {
  static const char hip_spelling[] = "--offload-arch=";
  char architecture[64];
  const char *translated[count + 1];
  for (int i = 0; i < count; ++i) {
    translated[i] = strcmp(options[i], "-fgpu-rdc") == 0 ? "-rdc=true" : options[i];
    if (strncmp(options[i], hip_spelling, strlen(hip_spelling)) == 0) {
      snprintf(architecture, sizeof architecture, "--gpu-architecture=%s",
               options[i] + strlen(hip_spelling));
      translated[i] = architecture;
    }
  }
  return nvrtcCompileProgram(program, count, translated);
}

int hiprtcGetProgramLogSize(void *program, size_t *size) {
  return nvrtcGetProgramLogSize(program, size);
}

int hiprtcGetProgramLog(void *program, char *log) { return nvrtcGetProgramLog(program, log); }

int hiprtcGetCodeSize(void *program, size_t *size) { return nvrtcGetCUBINSize(program, size); }

int hiprtcGetCode(void *program, char *code) { return nvrtcGetCUBIN(program, code); }

/* PTX takes the place of LLVM bitcode, as the form that is still to be linked. */
int hiprtcGetBitcodeSize(void *program, size_t *size) { return nvrtcGetPTXSize(program, size); }

int hiprtcGetBitcode(void *program, char *code) { return nvrtcGetPTX(program, code); }
