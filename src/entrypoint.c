#include <R_ext/Rdynload.h>

void R_init_survnet_extendr(DllInfo *dll);
void register_extendr_panic_hook(void);

/* Calling into the static library also keeps the linker from dropping it. */
void R_init_survnet(DllInfo *dll) {
  /* A panic reaches R as an error, so Rust must not print it as well. */
  register_extendr_panic_hook();
  R_init_survnet_extendr(dll);
}
