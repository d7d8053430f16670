/* Linked into a library that is built with --coverage, this writes its counts when the process
 * crashes or is told to end. docs/debugging.md shows how. */
#include <signal.h>
#include <stddef.h>

void __gcov_dump(void);

static const int deaths[] = {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGALRM, SIGTERM};
static struct sigaction before[NSIG];

static void write_counts(int number) {
  __gcov_dump();
  sigaction(number, &before[number], NULL);
  raise(number);
}

__attribute__((constructor)) static void install(void) {
  for (size_t i = 0; i < sizeof deaths / sizeof *deaths; ++i)
    sigaction(deaths[i], &(struct sigaction){.sa_handler = write_counts}, &before[deaths[i]]);
}

/* The loader unloads its adapters. */
__attribute__((destructor)) static void uninstall(void) {
  for (size_t i = 0; i < sizeof deaths / sizeof *deaths; ++i)
    sigaction(deaths[i], &before[deaths[i]], NULL);
}
