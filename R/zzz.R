.onLoad <- function(libname, pkgname) {
  # The hooks are made here because mlr3's extensions look for `pkgname` beside every hook.
  when_loaded <- function(package, register) {
    setHook(packageEvent(package, "onLoad"), function(...) register())
    if (isNamespaceLoaded(package)) register()
  }
  when_loaded("parsnip", register_parsnip)
  when_loaded("mlr3", register_mlr3)
  when_loaded("marginaleffects", register_marginaleffects)
}
