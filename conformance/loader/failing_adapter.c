/* An adapter whose start-up fails at the step that URCTS_FAILING_STEP names. It has no platform. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <ur_ddi.h>

#ifndef NO_TABLES
static int fails_at(const char *step) { return !strcmp(getenv("URCTS_FAILING_STEP"), step); }

static ur_result_t get(uint32_t room, ur_adapter_handle_t *adapters, uint32_t *count) {
  (void)room, (void)adapters;
  if (fails_at("get"))
    return UR_RESULT_ERROR_UNINITIALIZED;
  if (count)
    *count = 0;
  return UR_RESULT_SUCCESS;
}

ur_result_t urGetAdapterProcAddrTable(ur_api_version_t version, ur_adapter_dditable_t *table) {
  (void)version;
  if (fails_at("first_table"))
    return UR_RESULT_ERROR_UNSUPPORTED_VERSION;
  if (!fails_at("empty_table"))
    table->pfnGet = get;
  return UR_RESULT_SUCCESS;
}

ur_result_t urGetQueueProcAddrTable(ur_api_version_t version, ur_queue_dditable_t *table) {
  (void)version, (void)table;
  return fails_at("later_table") ? UR_RESULT_ERROR_UNSUPPORTED_VERSION : UR_RESULT_SUCCESS;
}
#endif
