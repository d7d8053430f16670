// Graphs: immediate lists record their commands in place of running them. A replay runs them one after
// another, in the order of their appends. The extension has a stable form, and an experimental one with
// its own order of arguments and its own codes.
#include "graphs.hpp"
#include "features.hpp"
#include "models.hpp"

#include <fstream>
#include <map>
#include <mutex>

using namespace standin;

struct _ze_graph_handle_t {
  // A list that joined the capture by waiting for one of its events. The places count commands from 1.
  struct Fork {
    size_t last_work = 0;
    size_t last_joined = 0;
  };
  struct Source {
    ze_command_list_handle_t list;
    size_t place;
  };

  uint64_t id;
  std::vector<Command> commands = {};
  bool closed = false;
  std::vector<std::pair<void (*)(void *), void *>> callbacks = {};
  // These three last as long as the capture.
  ze_command_list_handle_t primary = nullptr;
  std::map<ze_command_list_handle_t, Fork> forks = {};
  std::map<std::shared_ptr<const Event>, Source> signalled = {};
  bool is_valid = true;
};

struct _ze_executable_graph_handle_t {
  std::vector<Command> commands;
};

namespace graphs {

using Graph = _ze_graph_handle_t *;
using Executable = _ze_executable_graph_handle_t *;

constexpr auto QUERY_TRUE = static_cast<ze_result_t>(0x78000022);
constexpr auto QUERY_FALSE = static_cast<ze_result_t>(0x78000023);
constexpr auto INVALID_GRAPH = static_cast<ze_result_t>(0x78000024);
constexpr auto MERGE_ATTEMPT = static_cast<ze_result_t>(0x78000027);
constexpr auto NOT_CAPTURING = static_cast<ze_result_t>(0x78000028);
constexpr auto UNJOINED_FORKS = static_cast<ze_result_t>(0x78000029);
constexpr auto INTERNAL_EVENT = static_cast<ze_result_t>(0x7800002a);

const Extension EXTENSIONS[] = {{"ZE_experimental_record_replay_graph"}, {"ZE_extension_record_replay_graph"}};
const ExtensionFunction FUNCTIONS[] = {
    {"zeCommandListAppendGraphExp"},
    {"zeCommandListBeginCaptureIntoGraphExp"},
    {"zeCommandListBeginGraphCaptureExp"},
    {"zeCommandListEndGraphCaptureExp"},
    {"zeCommandListInstantiateGraphExp"},
    {"zeCommandListIsGraphCaptureEnabledExp"},
    {"zeExecutableGraphDestroyExp"},
    {"zeGraphCreateExp"},
    {"zeGraphDestroyExp"},
    {"zeGraphDumpContentsExp"},
    {"zeGraphGetIdExt"},
    {"zeGraphIsEmptyExp"},
};

// In both forms, the first flag says that there are graphs, which cannot be changed.
void claim(ze_device_handle_t, void *structure) { static_cast<Answer<uint32_t> *>(structure)->value = 1; }
const DeviceProperties CLAIMS[] = {{0x30029, claim}, {0x20047, claim}};

std::mutex mutex;
auto &capturing = *new std::vector<Graph>; // Never destroyed: the adapters append from their destructors.

template <class Condition> Graph find(Condition holds) {
  const auto found = std::find_if(capturing.begin(), capturing.end(), holds);
  return found == capturing.end() ? nullptr : *found;
}

Graph graph_of(ze_command_list_handle_t list) {
  return find([list](Graph graph) { return graph->primary == list || graph->forks.count(list); });
}

Graph graph_of(const Event *event) {
  const std::shared_ptr<const Event> key(std::shared_ptr<void>(), event);
  return find([&](Graph graph) { return graph->signalled.count(key); });
}

Graph make() {
  static std::atomic<uint64_t> last_id;
  return new _ze_graph_handle_t{++last_id};
}

bool has_joined(Graph graph) {
  return std::all_of(graph->forks.begin(), graph->forks.end(), [](const auto &each) {
    return each.second.last_joined && each.second.last_joined >= each.second.last_work;
  });
}

// The order of the replay takes the place of the events within the graph. Those that are counter-based
// belong to the graph alone, so it signals only the others.
void record(Graph graph, ze_command_list_handle_t list, const Command &command) {
  const size_t place = graph->commands.size() + 1;
  if (list != graph->primary) {
    auto &fork = graph->forks[list];
    fork.last_work = command.work ? place : fork.last_work;
  }
  Command &kept = graph->commands.emplace_back(command);
  kept.order = IN_ORDER;
  kept.waits.clear();
  for (const auto &event : command.waits) {
    const auto source = graph->signalled.find(event);
    if (source == graph->signalled.end()) {
      kept.waits.push_back(snapshot(event));
    } else if (const auto [from, at] = source->second; from != list && from != graph->primary) {
      graph->forks[from].last_joined = std::max(graph->forks[from].last_joined, at);
    }
  }
  if (command.signals) {
    graph->signalled[command.signals] = {list, place};
    kept.signals = command.signals->counter_based ? nullptr : command.signals;
  }
}

ze_result_t begin(ze_command_list_handle_t list, Graph graph) {
  if (!list->immediate || list->immediate->synchronous)
    return misuse("a capture on a list that is regular or synchronous", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  std::lock_guard lock(mutex);
  if (graph_of(list) || (graph && (graph->primary || !graph->commands.empty())))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  capturing.push_back(graph ? graph : make());
  capturing.back()->primary = list;
  return ZE_RESULT_SUCCESS;
}

void stop(Graph graph) {
  graph->is_valid = has_joined(graph);
  graph->closed = true;
  graph->primary = nullptr;
  graph->forks.clear();
  graph->signalled.clear();
  capturing.erase(std::find(capturing.begin(), capturing.end(), graph));
}

ze_result_t experimental(ze_result_t result) {
  const bool differs = result >= QUERY_TRUE && result <= INVALID_GRAPH;
  return differs ? static_cast<ze_result_t>(0x7fff0000 + (result - QUERY_TRUE)) : result;
}

} // namespace graphs

std::optional<ze_result_t> standin::capture(ze_command_list_handle_t list, const Command &command) {
  std::lock_guard lock(graphs::mutex);
  graphs::Graph graph = graphs::graph_of(list);
  for (const auto &event : command.waits)
    if (const graphs::Graph other = graphs::graph_of(event.get())) {
      if (graph && graph != other)
        return graphs::MERGE_ATTEMPT;
      if (!list->immediate)
        return ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE;
      graph = other;
    }
  if (graph) {
    graphs::record(graph, list, command);
    return ZE_RESULT_SUCCESS;
  }
  if (command.signals && command.signals->counter_based && graphs::graph_of(command.signals.get()))
    return graphs::INTERNAL_EVENT;
  return std::nullopt;
}

bool standin::is_capturing(ze_command_list_handle_t list) {
  std::lock_guard lock(graphs::mutex);
  return graphs::graph_of(list);
}

bool standin::is_captured(const Event &event) {
  std::lock_guard lock(graphs::mutex);
  return graphs::graph_of(&event);
}

extern "C" {

ze_result_t zeGraphCreateExt(ze_context_handle_t, const void *, graphs::Graph *graph) {
  *graph = graphs::make();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGraphDestroyExt(graphs::Graph graph) {
  {
    std::lock_guard lock(graphs::mutex);
    if (graph->primary) {
      misuse("destroying a graph that a list is capturing into", ZE_RESULT_SUCCESS);
      graphs::stop(graph);
    }
  }
  for (const auto &[callback, data] : graph->callbacks)
    callback(data);
  return destroy(graph);
}

ze_result_t zeCommandListBeginGraphCaptureExt(ze_command_list_handle_t list, const void *) {
  return graphs::begin(list, nullptr);
}

ze_result_t zeCommandListBeginCaptureIntoGraphExt(ze_command_list_handle_t list, graphs::Graph graph,
                                                  const void *) {
  return graphs::begin(list, graph);
}

ze_result_t zeCommandListEndGraphCaptureExt(ze_command_list_handle_t list, const void *, graphs::Graph *ended) {
  std::lock_guard lock(graphs::mutex);
  const graphs::Graph graph = graphs::graph_of(list);
  if (!graph) // Older drivers have no code for it.
    return model().offers("ZE_extension_record_replay_graph") ? graphs::NOT_CAPTURING
                                                              : ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (graph->primary != list)
    return misuse("ending a capture on another list than it began on", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  graphs::stop(graph);
  if (ended)
    *ended = graph;
  return graph->is_valid ? ZE_RESULT_SUCCESS : graphs::UNJOINED_FORKS;
}

ze_result_t zeCommandListIsGraphCaptureEnabledExt(ze_command_list_handle_t list) {
  return is_capturing(list) ? graphs::QUERY_TRUE : graphs::QUERY_FALSE;
}

ze_result_t zeCommandListGetGraphExt(ze_command_list_handle_t list, graphs::Graph *graph) {
  std::lock_guard lock(graphs::mutex);
  *graph = graphs::graph_of(list);
  return *graph ? ZE_RESULT_SUCCESS : graphs::NOT_CAPTURING;
}

ze_result_t zeGraphInstantiateExt(graphs::Graph graph, const void *, graphs::Executable *executable) {
  std::lock_guard lock(graphs::mutex);
  if (!graph->closed)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!graph->is_valid)
    return graphs::INVALID_GRAPH;
  *executable = new _ze_executable_graph_handle_t{graph->commands};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeExecutableGraphDestroyExt(graphs::Executable executable) { return destroy(executable); }

ze_result_t zeCommandListAppendGraphExt(ze_command_list_handle_t list, graphs::Executable executable,
                                        const void *, ze_event_handle_t signal, uint32_t wait_count,
                                        ze_event_handle_t *waits) {
  return append_all(list, executable->commands, {signal, wait_count, waits});
}

ze_result_t zeGraphIsEmptyExt(graphs::Graph graph) {
  std::lock_guard lock(graphs::mutex);
  if (!graph->is_valid || !graphs::has_joined(graph))
    return graphs::INVALID_GRAPH;
  return graph->commands.empty() ? graphs::QUERY_TRUE : graphs::QUERY_FALSE;
}

ze_result_t zeGraphGetIdExt(graphs::Graph graph, uint64_t *id) {
  *id = graph->id;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGraphSetDestructionCallbackExt(graphs::Graph graph, void (*callback)(void *), void *data,
                                             const void *) {
  if (!callback)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  std::lock_guard lock(graphs::mutex);
  graph->callbacks.emplace_back(callback, data);
  return ZE_RESULT_SUCCESS;
}

// In Graphviz's language.
ze_result_t zeGraphDumpContentsExt(graphs::Graph graph, const char *path, const void *) {
  if (!path)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  std::lock_guard lock(graphs::mutex);
  std::ofstream file(path);
  file << "digraph {\n  start";
  for (size_t index = 0; index < graph->commands.size(); ++index)
    file << " -> command" << index;
  file << "\n}" << std::endl;
  return file ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNKNOWN;
}

// The experimental form.

ze_result_t zeGraphCreateExp(ze_context_handle_t context, graphs::Graph *graph, void *more) {
  return zeGraphCreateExt(context, more, graph);
}

ze_result_t zeGraphDestroyExp(graphs::Graph graph) { return zeGraphDestroyExt(graph); }

ze_result_t zeCommandListBeginGraphCaptureExp(ze_command_list_handle_t list, void *more) {
  return zeCommandListBeginGraphCaptureExt(list, more);
}

ze_result_t zeCommandListBeginCaptureIntoGraphExp(ze_command_list_handle_t list, graphs::Graph graph,
                                                  void *more) {
  return zeCommandListBeginCaptureIntoGraphExt(list, graph, more);
}

ze_result_t zeCommandListEndGraphCaptureExp(ze_command_list_handle_t list, graphs::Graph *graph, void *more) {
  const ze_result_t result = zeCommandListEndGraphCaptureExt(list, more, graph);
  return result == graphs::UNJOINED_FORKS ? ZE_RESULT_SUCCESS : result; // Its instantiation fails.
}

ze_result_t zeCommandListIsGraphCaptureEnabledExp(ze_command_list_handle_t list) {
  return graphs::experimental(zeCommandListIsGraphCaptureEnabledExt(list));
}

ze_result_t zeCommandListInstantiateGraphExp(graphs::Graph graph, graphs::Executable *executable, void *more) {
  return graphs::experimental(zeGraphInstantiateExt(graph, more, executable));
}

ze_result_t zeExecutableGraphDestroyExp(graphs::Executable executable) { return destroy(executable); }

ze_result_t zeCommandListAppendGraphExp(ze_command_list_handle_t list, graphs::Executable executable,
                                        void *more, ze_event_handle_t signal, uint32_t wait_count,
                                        ze_event_handle_t *waits) {
  return zeCommandListAppendGraphExt(list, executable, more, signal, wait_count, waits);
}

ze_result_t zeGraphIsEmptyExp(graphs::Graph graph) { return graphs::experimental(zeGraphIsEmptyExt(graph)); }

ze_result_t zeGraphDumpContentsExp(graphs::Graph graph, const char *path, void *more) {
  return zeGraphDumpContentsExt(graph, path, more);
}

} // extern "C"
