// Start-up and exit, in some orders only.

/// Once the last reference to an adapter was released, it has no platforms when it is got again.
INSTEAD(revived_adapter_empty, urPlatformGet) {
  ONLY_IF(RECALL(NULL));
  if (a->pNumPlatforms)
    *a->pNumPlatforms = 0;
  return pretend(a);
}

ALSO(revived_adapter_empty, urAdapterGet) {
  ur_result_t result = forward(a);
  if (!result && a->phAdapters)
    NOTE(a->phAdapters[0], RECALL(a->phAdapters[0]) + 1);
  return result;
}

ALSO(revived_adapter_empty, urAdapterRetain) {
  if (RECALL(a->hAdapter))
    NOTE(a->hAdapter, RECALL(a->hAdapter) + 1);
}

ALSO(revived_adapter_empty, urAdapterRelease) {
  ONLY_IF(RECALL(a->hAdapter));
  if (NOTE(a->hAdapter, RECALL(a->hAdapter) - 1) == 1)
    NOTE(NULL, true);
}

/// Of several layers, only the first is enabled.
INSTEAD(first_layer_only, urLoaderConfigEnableLayer) {
  ur_loader_config_handle_t config = a->hLoaderConfig;
  ONLY_IF(RECALL(config) && !REAL(urLoaderConfigCreate)(&a->hLoaderConfig));
  ur_result_t result = forward(a);
  REAL(urLoaderConfigRelease)(a->hLoaderConfig);
  a->hLoaderConfig = config;
  return result ? result : pretend(a);
}

ALSO(first_layer_only, urLoaderConfigEnableLayer) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(a->hLoaderConfig, true);
  return result;
}

ALSO(first_layer_only, urLoaderConfigCreate) {
  ur_result_t result = forward(a);
  if (!result)
    FORGET(*a->phLoaderConfig);
  return result;
}
