// Graph nodes for events, allocations and conditions.
#include "scenarios.cuh"

#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

__global__ void add(int* to, int amount) {
  *to += amount;  // @freed_by_graph @kept_from_last_launch @branches_race
}

__global__ void add_from(int* to, const int* from) { *to += *from; }

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  return event;
}

cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

template <class Queue>
cudaGraph_t captured(Queue queue, cudaStream_t stream = new_stream()) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue(stream);
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiateWithFlags(&executable, graph, flags));
  return executable;
}

cudaGraphNode_t adding_node(cudaGraph_t graph, std::vector<cudaGraphNode_t> after, int* to,
                            int amount) {
  void* arguments[] = {static_cast<void*>(&to), &amount};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(add), 1, 1, 0, arguments, nullptr};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel));
  return node;
}

int* cleared(std::size_t count = 1) {
  int* values = zeros(count);
  OK(cudaDeviceSynchronize());
  return values;
}

int settled(const int* value) {
  OK(cudaDeviceSynchronize());
  return value_at(value);
}

SCENARIO(events_order_two_graphs) {
  int* values = cleared(2);
  cudaEvent_t unused = new_event(), written = new_event();
  cudaGraph_t writer = new_graph();
  cudaGraphNode_t kernel = adding_node(writer, {}, values, 5), record = nullptr;
  OK(cudaGraphAddEventRecordNode(&record, writer, &kernel, 1, unused));
  cudaGraphExec_t writing = instantiated(writer);
  OK(cudaGraphExecEventRecordNodeSetEvent(writing, record, written));
  cudaGraph_t reader = captured([&](cudaStream_t stream) {
    OK(cudaStreamWaitEvent(stream, written, cudaEventWaitExternal));
    add_from<<<1, 1, 0, stream>>>(values + 1, values);
  });
  cudaStream_t reading = new_stream();
  OK(cudaGraphLaunch(writing, new_stream()));
  OK(cudaGraphLaunch(instantiated(reader), reading));
  OK(cudaStreamSynchronize(reading));
  EXPECT(value_at(values + 1) == 5);
}

SCENARIO(captured_events_time_a_graph) {
  int* value = cleared();
  cudaEvent_t start = new_event(), stop = new_event();
  cudaGraph_t graph = captured([&](cudaStream_t stream) {
    OK(cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal));
    add<<<1, 1, 0, stream>>>(value, 3);
    OK(cudaEventRecordWithFlags(stop, stream, cudaEventRecordExternal));
  });
  OK(cudaGraphLaunch(instantiated(graph), new_stream()));
  OK(cudaEventSynchronize(stop));
  float milliseconds = 0;
  OK(cudaEventElapsedTime(&milliseconds, start, stop));
  EXPECT(value_at(value) == 3);
}

SCENARIO(launches_of_one_graph_take_turns) {
  int* value = cleared();
  cudaGraphExec_t graph = instantiated(captured(
      [&](cudaStream_t stream) { add<<<1, 1, 0, stream>>>(value, 1); }, cudaStreamPerThread));
  for (int launch = 0; launch < 3; ++launch) OK(cudaGraphLaunch(graph, new_stream()));
  EXPECT(settled(value) == 3);
}

SCENARIO(edited_graph) {
  int* value = cleared();
  cudaGraph_t graph = new_graph(), clone = nullptr;
  cudaGraphNode_t first = adding_node(graph, {}, value, 1);
  cudaGraphNode_t second = adding_node(graph, {first}, value, 10);
  cudaGraphNode_t third = adding_node(graph, {first, second}, value, 100), found = nullptr;
  OK(cudaGraphDestroyNode(first));
  std::size_t count = 1;
  OK(cudaGraphNodeGetDependencies(third, &found, NO_EDGE_DATA & count));
  EXPECT(found == second);
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&found, second, clone));
  cudaGraphExec_t executable = instantiated(clone);
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphNodeSetEnabled(executable, found, 0));
  OK(cudaGraphLaunch(executable, nullptr));
  EXPECT(settled(value) == 210);
}

/// Allocates `scratch`, and adds 7 to `total` by way of it.
cudaGraph_t graph_with_scratch(int*& scratch, int* total, bool frees) {
  return captured([&](cudaStream_t stream) {
    OK(cudaMallocAsync(&scratch, sizeof(int), stream));
    OK(cudaMemsetAsync(scratch, 0, sizeof(int), stream));
    add<<<1, 1, 0, stream>>>(scratch, 7);
    add_from<<<1, 1, 0, stream>>>(total, scratch);
    if (frees) OK(cudaFreeAsync(scratch, stream));
  });
}

SCENARIO(graph_allocates_and_frees) {
  int *total = cleared(), *scratch = nullptr;
  cudaGraph_t graph = graph_with_scratch(scratch, total, true), clone = nullptr;
  FAILS(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
  cudaGraphExec_t executable = instantiated(graph);
  cudaGraphExec_t second = nullptr;
  FAILS(cudaGraphInstantiate(&second, graph), cudaErrorNotSupported);
  cudaGraphExecUpdateResultInfo info{};
  FAILS(cudaGraphExecUpdate(executable, graph_with_scratch(scratch, total, true), &info),
        cudaErrorGraphExecUpdateFailure);
  for (int launch = 0; launch < 4; ++launch) {
    OK(cudaGraphLaunch(executable, nullptr));
    if (launch == 1) OK(cudaDeviceSynchronize());
  }
  EXPECT(settled(total) == 28);
  std::size_t reserved = 0;
  OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
  EXPECT(reserved > 0);
  OK(cudaDeviceGraphMemTrim(0));
  OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
  EXPECT(reserved == 0);
}

SCENARIO(allocation_outlives_its_graph) {
  int *total = cleared(), *scratch = nullptr;
  cudaGraph_t graph = graph_with_scratch(scratch, total, false), freeing = new_graph();
  cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphLaunch(executable, nullptr));
  FAILS(cudaGraphLaunch(executable, nullptr), cudaErrorInvalidValue);
  OK(cudaFree(scratch));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaFreeAsync(scratch, nullptr));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
  EXPECT(settled(scratch) == 7 && value_at(total) == 21);

  cudaGraphNode_t node = nullptr;
  FAILS(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, total), cudaErrorInvalidValue);
  OK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, scratch));
  OK(cudaGraphLaunch(instantiated(freeing), nullptr));
}

SCENARIO(launch_frees_first) {
  int *total = cleared(), *scratch = nullptr;
  cudaGraphExec_t executable = instantiated(graph_with_scratch(scratch, total, false),
                                            cudaGraphInstantiateFlagAutoFreeOnLaunch);
  for (int launch = 0; launch < 2; ++launch) OK(cudaGraphLaunch(executable, nullptr));
  EXPECT(settled(total) == 14);
}

SCENARIO(freed_by_graph) {
  int* scratch = nullptr;
  cudaGraphLaunch(instantiated(graph_with_scratch(scratch, cleared(), true)), nullptr);
  add<<<1, 1>>>(scratch, 1);
}

SCENARIO(kept_from_last_launch) {
  cudaMemAllocNodeParams wanted{};
  wanted.poolProps.allocType = cudaMemAllocationTypePinned;
  wanted.poolProps.location.type = cudaMemLocationTypeDevice;
  wanted.bytesize = sizeof(int);
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &wanted));
  cudaGraphExec_t executable = instantiated(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaMemsetAsync(wanted.dptr, 0, sizeof(int)));
  OK(cudaGraphLaunch(executable, nullptr));
  add<<<1, 1>>>(static_cast<int*>(wanted.dptr), 1);
}

#if CUDART_VERSION >= 12080
using Handle = cudaGraphConditionalHandle;

__global__ void choose(Handle handle, const int* value) { cudaGraphSetConditional(handle, *value); }
__global__ void count_down(Handle handle, int* left) { cudaGraphSetConditional(handle, --*left); }

Handle new_handle(cudaGraph_t graph, unsigned flags = 0) {
  Handle handle = 0;
  OK(cudaGraphConditionalHandleCreate(&handle, graph, 1, flags));
  return handle;
}

cudaGraph_t graph_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph));
  return graph;
}

/// Adds a conditional node to a capture, and captures each of its bodies.
template <class Queue>
void branch(cudaStream_t stream, Handle handle, cudaGraphConditionalNodeType type, int bodies,
            Queue queue) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* after = nullptr;
  std::size_t count = 0;
  OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &after, NO_EDGE_DATA & count));
  cudaGraphNodeParams parameters{cudaGraphNodeTypeConditional};
  parameters.conditional = {handle, type, static_cast<unsigned>(bodies), nullptr};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddNode(&node, graph, after, NO_EDGE_DATA count, &parameters));
  OK(cudaStreamUpdateCaptureDependencies(stream, &node, NO_EDGE_DATA 1,
                                         cudaStreamSetCaptureDependencies));
  cudaStream_t inner = new_stream();
  for (int body = 0; body < bodies; ++body) {
    OK(cudaStreamBeginCaptureToGraph(inner, parameters.conditional.phGraph_out[body], nullptr,
                                     nullptr, 0, cudaStreamCaptureModeGlobal));
    queue(inner, body);
    OK(cudaStreamEndCapture(inner, nullptr));
  }
}

SCENARIO(if_else_and_switch) {
  int *choice = cleared(), *total = cleared();
  cudaGraphExec_t executable = instantiated(captured([&](cudaStream_t stream) {
    const Handle either = new_handle(graph_of(stream)), among = new_handle(graph_of(stream));
    choose<<<1, 1, 0, stream>>>(either, choice);
    choose<<<1, 1, 0, stream>>>(among, choice);
    branch(stream, either, cudaGraphCondTypeIf, 2,
           [&](cudaStream_t in, int body) { add<<<1, 1, 0, in>>>(total, body + 1); });
    branch(stream, among, cudaGraphCondTypeSwitch, 3,
           [&](cudaStream_t in, int body) { add<<<1, 1, 0, in>>>(total, 10 * (body + 1)); });
  }));
  for (const int expected : {12, 21, 31, 1}) {
    OK(cudaMemsetAsync(total, 0, sizeof(int)));
    OK(cudaGraphLaunch(executable, nullptr));
    add<<<1, 1>>>(choice, 1);
    EXPECT(value_at(total) == expected);
  }
}

SCENARIO(while_within_while) {
  int *outer = cleared(), *inner = cleared(), *total = cleared(2);
  cudaGraph_t graph = captured([&](cudaStream_t stream) {
    const Handle rows = new_handle(graph_of(stream), cudaGraphCondAssignDefault);
    add<<<1, 1, 0, stream>>>(outer, 4);
    branch(stream, rows, cudaGraphCondTypeWhile, 1, [&](cudaStream_t row, int) {
      const Handle columns = new_handle(graph_of(row));
      OK(cudaMemcpyAsync(inner, outer, sizeof(int), cudaMemcpyDeviceToDevice, row));
      choose<<<1, 1, 0, row>>>(columns, inner);
      branch(row, columns, cudaGraphCondTypeWhile, 1, [&](cudaStream_t column, int) {
        add<<<1, 1, 0, column>>>(total, 1);
        count_down<<<1, 1, 0, column>>>(columns, inner);
      });
      count_down<<<1, 1, 0, row>>>(rows, outer);
    });
    add_from<<<1, 1, 0, stream>>>(total + 1, total);
  });
  cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphDestroy(graph));
  for (int launch = 0; launch < 2; ++launch) OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaGraphExecDestroy(executable));
  EXPECT(download(total, 2) == std::vector{2 * triangle(4), 3 * triangle(4)});
}

SCENARIO(branches_race) {
  int* total = cleared();
  cudaGraph_t graph = captured([&](cudaStream_t stream) {
    branch(stream, new_handle(graph_of(stream), cudaGraphCondAssignDefault), cudaGraphCondTypeIf, 1,
           [&](cudaStream_t in, int) { add<<<1, 1, 0, in>>>(total, 1); });
  });
  adding_node(graph, {}, total, 1);
  OK(cudaGraphLaunch(instantiated(graph), nullptr));
}

SCENARIO(condition_never_set) {  // @condition_never_set
  cudaGraph_t graph = captured([&](cudaStream_t stream) {
    branch(stream, new_handle(graph_of(stream)), cudaGraphCondTypeIf, 1, [](cudaStream_t, int) {});
  });
  OK(cudaGraphLaunch(instantiated(graph), nullptr));
}

SCENARIO(while_without_end) {  // @while_without_end
  cudaGraph_t graph = captured([&](cudaStream_t stream) {
    branch(stream, new_handle(graph_of(stream), cudaGraphCondAssignDefault), cudaGraphCondTypeWhile,
           1, [](cudaStream_t, int) {});
  });
  OK(cudaGraphLaunch(instantiated(graph), nullptr));
}
#endif

int main(int argc, char** argv) { return run_scenario(argc, argv); }
