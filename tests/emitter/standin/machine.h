// A CPU model of an Ascend core's memories and pipes, for running generated kernels in tests.
//
// It is written from the vendor's documentation and shares nothing with the Python copy planner.
// Instructions run at once, in program order, but every byte remembers which instruction last
// read and wrote it, so a missing wait aborts even though the data happens to be right.
#pragma once

#include <cstddef>
#include <cstdint>

namespace standin {

constexpr int64_t BLOCK = 32;
constexpr int64_t REPEAT = 256;

enum Pipe { S, V, MTE2, MTE3, PIPES };
constexpr const char *PIPE_NAMES[] = {"S", "V", "MTE2", "MTE3"};
enum Type { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64 };

// Holds every value of every element type exactly.
using Number = long double;

struct Local {
    bool inL1;
    int64_t address;
    int64_t end;
    Type type;
    bool isVecCalc = false;
};

struct Global {
    uint8_t *at;
    uint8_t *end;
    bool bypassesL2;
};

// Fresh memory is poison: it may be moved and computed on, but must never reach the host.
struct Byte {
    uint8_t value;
    bool defined;
};
constexpr Byte POISON = {0xFF, false};

struct Value {
    Number number;
    bool defined;
};

[[noreturn]] void Fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void Require(bool holds, const char *rule);
void RequireRange(const char *field, int64_t value, int64_t least, int64_t most);
void RequireAligned(const Local &tensor);

// numbers.cpp
int SizeOf(Type type);
bool IsFloat(Type type);
Number Decode(Type type, uint64_t bits);
uint64_t Encode(Type type, Number number);

// cores.cpp
struct Kernel {
    virtual void Run() const = 0;
};
void Launch(int arch, int cores, const Kernel &kernel, int vectorsPerCube = 0);
bool Is950();
int CoreIndex();  // the vector cores of a mixed kernel follow its cube cores
int BlockIndex();
bool IsCube();
int CoreCount();
int Epoch();  // how many SyncAll barriers this core has passed
void InitState();
void SetFlag(Pipe from, Pipe to, int id);
void WaitFlag(Pipe from, Pipe to, int id);
int Signal(Pipe from);  // a queue's flag, whose ID the library chooses
void Await(Pipe to, int signal);
void Barrier(Pipe pipe);
void BarrierAll();
void SyncAll();
void SetCrossFlag(Pipe pipe, int id);
void WaitCrossFlag(int id);

// An instruction, as the nth of its pipe. Number 0 is no instruction.
struct Stamp {
    uint32_t pipe : 2;
    uint32_t number : 30;
};
void Issue(Pipe pipe, const char *name);
Stamp Current();
bool IsCurrent(Stamp stamp);
bool HasFinished(Stamp stamp);  // as far as the current instruction's pipe has waited
bool HasFinishedOn(int coreIndex, Stamp stamp);  // as far as cross-core flags have said

// local_memory.cpp. An in-place operand may be written by the instruction that reads it.
void ResetLocalMemory();
void CheckPlacement(const Local &tensor);
int64_t HighestTensorEnd();
Byte Read(const Local &tensor, int64_t offset, bool inPlace = false);
void Write(const Local &tensor, int64_t offset, Byte byte, bool inPlace = false);
Value ReadValue(const Local &tensor, int64_t offset, bool inPlace = false);
void WriteValue(const Local &tensor, int64_t offset, Value value, bool inPlace = false);

// global_memory.cpp
Byte Read(const Global &tensor, int64_t offset);
void Write(const Global &tensor, int64_t offset, Byte byte);
void AddAtomically(const Global &tensor, int64_t offset, Type type, Value value);
int64_t OffsetOf(const Global &tensor);  // in its allocation, which starts 512 B-aligned
int IndexOf(const Global &tensor);       // of its allocation, in the order that the host made them

// log.cpp: a row for each call that a core makes. A scalar call has no repeats.
void OpenLogs();
void CloseLogs();
void LogCopy(const Global &tensor, bool isStore, int64_t bursts, int64_t burstBytes);
void LogCompute(const char *name, int64_t repeats);
void LogWorkItem(int64_t rows, int64_t columns, int64_t depth);
int64_t RepeatsOf(int64_t count, Type widest);

// copies.cpp
struct Pieces {
    int64_t count, length, srcGap, dstGap;
};
struct Padding {
    bool isPad;
    int64_t left, right;
    uint64_t bits;
};
struct Axis {
    int64_t srcStride, dstStride, size, left, right;
};
struct NzLayout {
    int64_t matrices, rows, columns, srcMatrix, srcRow, dstGroup, dstRow, dstMatrix;
};
struct Loop {
    int64_t size, srcStride, dstStride;
};
void SetLoopMode(bool forStores, Loop inner, Loop outer);
void ResetLoopMode(bool forStores);
void LoadBlocks(const Local &dst, const Global &src, Pieces pieces);
void StoreBlocks(const Global &dst, const Local &src, Pieces pieces);
void LoadPadded(const Local &dst, const Global &src, Pieces pieces, Padding padding);
void StorePadded(const Global &dst, const Local &src, Pieces pieces);
void LoadNd(const Local &dst, const Global &src, const Axis *axes, int rank, uint64_t padBits);
void LoadNz(const Local &dst, const Global &src, NzLayout layout);
void FlushNdCache();
void SetAtomicAdd(Type type);
void DisableAtomic();
bool ModesAreOff();

// vector.cpp
enum Op { ADD, SUB, MUL, DIV, MAX, MIN, EXP, LN, SQRT, ABS, FILL, COPY };
enum Relation { LT, GT, EQ, LE, GE, NE };
enum Rounding { NONE, RINT, FLOOR, CEIL, ROUND, TRUNC };

// A tensor with its strides in blocks, or a scalar.
struct Operand {
    Local tensor;
    int64_t blockStride = 1;
    int64_t repeatStride = 8;
    bool isScalar = false;
    Number scalar = 0;
};
// `lanes` elements in each of `repeats`; with COUNTED, `lanes` consecutive elements in all.
constexpr int64_t COUNTED = -1;
struct Extent {
    int64_t lanes;
    int64_t repeats = COUNTED;
};
void Elementwise(const char *name, Op op, Operand dst, Operand a, Operand b, Extent extent);
void Cast(const Local &dst, const Local &src, Rounding rounding, int64_t count);
void Compare(const Local &dst, Operand a, Operand b, Relation relation, int64_t count);
void Select(const Local &dst, const Local &mask, Operand a, Operand b, int64_t count);
void Reduce(Op op, const Local &dst, int64_t dstStride, Operand src, Extent extent);

// shuffles.cpp
struct Transposition {
    bool dstHighHalf, srcHighHalf;
    int64_t repeats, dstStride, srcStride;
};
void Brcb(Operand dst, const Local &src, int64_t repeats);
void Gather(const Local &dst, const Local &src, const Local &offsets, int64_t base, int64_t count);
void Transpose(const Local *dst, const Local *src, Transposition how);
Number GetValue(const Local &tensor, int64_t index);
void SetValue(const Local &tensor, int64_t index, Number number);

}  // namespace standin
