// What the cores did, as CSV files in the current folder.
#include <cstdio>
#include <initializer_list>

#include "machine.h"

namespace standin {
namespace {

FILE *copies, *computes, *workItems;

FILE *Open(const char *path, const char *heading)
{
    FILE *const file = std::fopen(path, "w");
    Require(file && std::fputs(heading, file) >= 0, "a log cannot be written");
    return file;
}

}  // namespace

void OpenLogs()
{
    copies = Open("copies.csv", "core,is_store,tensor,offset,bursts,burst_bytes,bypass\n");
    computes = Open("computes.csv", "core,name,repeats\n");
    workItems = Open("work_items.csv", "core,rows,columns,depth\n");
}

void CloseLogs()
{
    for (FILE *const file : {copies, computes, workItems}) Require(std::fclose(file) == 0, "a log is incomplete");
}

void LogCopy(const Global &tensor, bool isStore, int64_t bursts, int64_t burstBytes)
{
    std::fprintf(copies, "%d,%d,%d,%ld,%ld,%ld,%d\n", CoreIndex(), isStore, IndexOf(tensor), OffsetOf(tensor),
                 bursts, burstBytes, tensor.bypassesL2);
}

void LogCompute(const char *name, int64_t repeats) { std::fprintf(computes, "%d,%s,%ld\n", CoreIndex(), name, repeats); }

void LogWorkItem(int64_t rows, int64_t columns, int64_t depth)
{
    std::fprintf(workItems, "%d,%ld,%ld,%ld\n", CoreIndex(), rows, columns, depth);
}

int64_t RepeatsOf(int64_t count, Type widest) { return (count * SizeOf(widest) + REPEAT - 1) / REPEAT; }

}  // namespace standin
