// The first axis of x chooses what goes wrong. The tests find each line by its comment.
#include <signal.h>
#include <unistd.h>

#include <cassert>

#include "register/op_def_registry.h"
#include "util/math_util.h"

int DefinedNowhere(int);

namespace {

int Recurse(int depth) { return Recurse(depth + 1) + 1; }  // recursion

ge::graphStatus Tiling(gert::TilingContext *context)
{
    static uint32_t calls = 0;
    static thread_local uint32_t threadCalls = 0;
    static const std::set<int> table = {1, 2};
    const gert::Shape &x = context->GetInputShape(0)->GetStorageShape();
    const int64_t size = x.GetDim(1);
    uint64_t key = size;
    switch (x.GetDim(0)) {
        case 1: key = 100 / size; break;  // division
        case 2: key = context->GetInputShape(7)->GetStorageShape().GetDimNum(); break;  // null
        case 3: for (int64_t done = 0; done < 10; done += size) {} break;  // loop
        case 4: key = std::vector<int>(1).at(5); break;  // exception
        case 5: key = std::vector<char>(size_t{1} << 33).size(); break;  // memory
        case 6: assert(size > 0); break;  // assertion
        case 7: exit(0);  // exit
        case 8: key = Recurse(0); break;
        case 9: sleep(1000); break;  // sleep
        case 10: _exit(0);
        case 11: kill(getppid(), SIGKILL), pause(); break;
        case 12: key = DefinedNowhere(1); break;
        case 13: key = Ops::Base::CeilDiv<int64_t>(100, size); break;
        case 14: key = ++calls; break;
        case 15: key = ++threadCalls; break;
        case 16: key = getpid(); break;
        case 17: printf("[ERROR][Faulty] printed %ld\n", size); return ge::GRAPH_FAILED;
        case 18: return ge::GRAPH_FAILED;
        case 19: OP_LOGE_FOR_INVALID_SHAPEDIM("Faulty", "x", "2", "3"); return ge::GRAPH_FAILED;
        default: printf("{\"key\": 5}\n");
    }
    return context->SetTilingKey(key);
}

}  // namespace

IMPL_OP_OPTILING(Faulty).Tiling(Tiling);
