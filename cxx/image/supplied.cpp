#include "image/supplied.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <memory>

using namespace llvm;

namespace offloadkit {
namespace {

/// Lowered by a back end, or found by the driver or the runtime when the image is loaded.
constexpr StringLiteral runtime_names = " free malloc printf vprintf ";
constexpr std::array<StringRef, 5> runtime_prefixes{"llvm.", "cuda", "omp_", "ompx_",
                                                    "_ZTVN10__cxx"};

/// The part of the C library that DPC++'s device libraries define.
constexpr StringLiteral c_names =
    " __assert_fail _wassert abs div labs ldiv llabs lldiv memcmp memcpy memset rand srand ";

/// Each also has a form for float, with an f after it, and some a complex one, with a c before it.
constexpr StringLiteral math_names =
    " acos acosh asin asinh atan atan2 atanh cabs carg cbrt ceil cimag copysign cos cosh cospi"
    " cpolar cproj creal erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp"
    " hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nearbyint"
    " nextafter pow remainder remquo rint round rsqrt scalbln scalbn sin sinh sinpi sqrt tan tanh"
    " tgamma trunc ";

/// OpenCL's built-in functions, which appear in IR that was translated back from SPIR-V.
constexpr StringLiteral opencl_names =
    " barrier clamp get_global_id get_global_linear_id get_global_offset get_global_size"
    " get_group_id get_local_id get_local_linear_id get_local_size get_max_sub_group_size"
    " get_num_groups get_num_sub_groups get_sub_group_id get_sub_group_local_id get_sub_group_size"
    " get_work_dim mad max mem_fence min ";
constexpr std::array<StringRef, 7> opencl_prefixes{
    "atomic_", "intel_sub_group_", "native_", "sub_group_", "vload", "vstore", "work_group_"};

bool lists(StringRef names, StringRef name) { return names.contains((" " + name + " ").str()); }

bool has_prefix(ArrayRef<StringRef> prefixes, StringRef name) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

bool is_math(StringRef name) {
  auto is_listed = [](StringRef stem) {
    return lists(math_names, stem) || (stem.consume_back("f") && lists(math_names, stem));
  };
  return is_listed(name) || (name.consume_front("c") && is_listed(name));
}

/// A function's name without its scope and parameters. Any other symbol is left as it is.
std::string base_name(const std::string &symbol) {
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return symbol;
  std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionBaseName(nullptr, nullptr),
                                                   &std::free);
  return name ? name.get() : symbol;
}

} // namespace

bool is_supplied(StringRef symbol, StringRef target, Libraries libraries) {
  bool is_spir = target.starts_with("spir");
  // Intel's runtime links libraries of its own into an image; NVIDIA's and AMD's do not.
  if (lists(c_names, symbol) || is_math(symbol))
    return libraries == Libraries::ToCome || is_spir;
  // Names with two underscores in front are the implementation's: __spirv_, __nv_, __ocml_ ...
  std::string name = base_name(symbol.str());
  if (name.starts_with("__") || lists(runtime_names, symbol) ||
      has_prefix(runtime_prefixes, symbol))
    return true;
  return is_spir &&
         (is_math(name) || lists(opencl_names, name) || has_prefix(opencl_prefixes, name));
}

} // namespace offloadkit
