// The TilingData of the vendor's kernel templates for the 950. Code for other chips often includes
// a header that names them. Their tiling is not served, so they have no fields.
#pragma once

namespace Ops {
namespace Base {

struct EleBaseTilingData {};
struct EleBaseTilingDataV2 {};
struct ReduceOpTilingData {};

}  // namespace Base
}  // namespace Ops
