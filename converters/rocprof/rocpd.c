#include "rocprof/rocpd.h"

/* rocpd's tables have a UUID in their names, and views without. Ids hold within one `guid`. */
#define JOIN(view, as, id)                                                                         \
    " LEFT JOIN rocpd_" view " " as " ON " as ".id = " id " AND " as ".guid = t.guid"
#define NAME_JOIN JOIN("string", "name", "t.name_id")
#define AGENT_JOIN(as) JOIN("info_agent", as, "t." as "_id")

/* What all rows have. Each list of columns goes with the joins after it. */
#define TASK " process.pid, thread.tid, "
#define TASK_JOINS JOIN("info_process", "process", "t.pid") JOIN("info_thread", "thread", "t.tid")
#define TIMES " t.start Start_Timestamp, t.\"end\" End_Timestamp, "
#define EVENT " category.string Domain, event.stack_id Correlation_Id "
#define EVENT_JOINS                                                                                \
    JOIN("event", "event", "t.event_id") JOIN("string", "category", "event.category_id")
#define DISPATCH                                                                                   \
    " agent.absolute_index Agent_Id, t.queue_id, t.dispatch_id, kernel.display_name Kernel_Name, "
#define DISPATCH_JOINS AGENT_JOIN("agent") JOIN("info_kernel_symbol", "kernel", "t.kernel_id")

/* A marker's text is apart from the name of the function that made it. */
#define FUNCTION                                                                                   \
    " coalesce(CASE WHEN event.extdata <> '{}' AND json_valid(event.extdata)"                      \
    " THEN json_extract(event.extdata, '$.message') END, name.string) Function, "

/* clang-format off */
const struct rocpd_query rocpd_queries[] = {
    {"SELECT absolute_index Logical_Node_Id, product_name FROM rocpd_info_agent"},

    {"SELECT t.event_id __section, t.guid __lane," TASK TIMES FUNCTION EVENT
     "FROM rocpd_region t" TASK_JOINS EVENT_JOINS NAME_JOIN " ORDER BY t.event_id, t.guid", true},

    {"SELECT" TASK "t.timestamp Start_Timestamp, t.timestamp End_Timestamp," FUNCTION EVENT
     "FROM (SELECT s.guid, s.timestamp, s.event_id, k.pid, k.tid, k.name_id FROM rocpd_sample s"
     " JOIN rocpd_track k ON k.id = s.track_id AND k.guid = s.guid) t"
     TASK_JOINS EVENT_JOINS NAME_JOIN},

    {"SELECT" TASK TIMES "agent.absolute_index Agent_Id, t.size Allocation_Size, t.address,"
     " 'MEMORY_ALLOCATION_' || t.type Operation, t.level," EVENT
     "FROM rocpd_memory_allocate t" TASK_JOINS EVENT_JOINS AGENT_JOIN("agent")},

    {"SELECT" TASK TIMES "name.string Direction, t.size, t.stream_id,"
     " src_agent.absolute_index Source_Agent_Id, dst_agent.absolute_index Destination_Agent_Id,"
     EVENT "FROM rocpd_memory_copy t"
     TASK_JOINS EVENT_JOINS NAME_JOIN AGENT_JOIN("src_agent") AGENT_JOIN("dst_agent")},

    {"SELECT" TASK TIMES DISPATCH "t.stream_id, t.kernel_id, t.private_segment_size,"
     " t.group_segment_size, t.workgroup_size_x, t.workgroup_size_y, t.workgroup_size_z,"
     " t.grid_size_x, t.grid_size_y, t.grid_size_z," EVENT
     "FROM rocpd_kernel_dispatch t" TASK_JOINS EVENT_JOINS DISPATCH_JOINS},

    {"SELECT" TASK TIMES DISPATCH "counter.name Counter_Name, c.value Counter_Value"
     " FROM rocpd_pmc_event c"
     " JOIN rocpd_kernel_dispatch t ON t.event_id = c.event_id AND t.guid = c.guid"
     TASK_JOINS DISPATCH_JOINS JOIN("info_pmc", "counter", "c.pmc_id")},
    {0},
};
/* clang-format on */
