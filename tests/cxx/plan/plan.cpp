#include "plan/plan.h"
#include "plan/leading_includes.h"
#include "plan/listing.h"

#include <gmock/gmock.h>

#include <map>

using namespace offloadkit;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

namespace {

template <typename T> std::string error_of(llvm::Expected<T> value) {
  return value ? "" : toString(value.takeError());
}

std::vector<Stage> plan(std::vector<Arguments> commands) {
  return llvm::cantFail(make_plan(std::move(commands), "/t"));
}

TEST(Listing, UnquotesArgumentsAndKeepsWarnings) {
  const Listing listing = llvm::cantFail(parse_listing(
      "clang version 22\nTarget: x\nclang: warning: unused\n \"cc\" \"a\\\"\\$\\\\\" \"b\nc\"\n"));
  EXPECT_THAT(listing.commands, ElementsAre(ElementsAre("cc", "a\"$\\", "b\nc")));
  EXPECT_EQ(listing.diagnostics, "clang: warning: unused\n");
}

TEST(Listing, RefusesWhatItDoesNotUnderstand) {
  EXPECT_THAT(error_of(parse_listing("surprise\n \"cc\"\n")), HasSubstr("surprise"));
  EXPECT_THAT(error_of(parse_listing("clang: error: no input\n")), HasSubstr("no input"));
  EXPECT_THAT(error_of(parse_listing(" \"cc\" \"cut")), HasSubstr("ends inside"));
  EXPECT_THAT(error_of(parse_listing("")), HasSubstr("nothing to run"));
}

TEST(Roles, NameTheKindAndTheTool) {
  const std::vector<std::pair<Arguments, std::string>> rows{
      {{"/b/clang-22", "-cc1", "-triple", "x86_64", "-x", "c++", "a"}, "host-compile clang"},
      {{"clang", "-cc1", "-triple", "spir64", "-x", "c++", "a"}, "device-compile clang"},
      {{"clang", "-cc1", "-triple", "nvptx64", "-S", "-x", "ir", "a"}, "device-codegen clang"},
      {{"clang", "-cc1", "-triple", "amdgcn", "-emit-llvm-bc", "-x", "ir", "a"},
       "device-optimize clang"},
      {{"clang", "-cc1", "-triple", "x86_64", "-x", "ir", "a"}, "host-codegen clang"},
      {{"clang", "-cc1as"}, "host-assemble clang"},
      {{"clang", "--target=amdgcn-amd-amdhsa", "a.bc"}, "device-driver clang"},
      {{"clang", "--target=nvptx64", "-S", "a.bc"}, "device-codegen clang"},
      {{"clang", "-c", "-o", "a.o", "a.bc"}, "wrap clang"},
      {{"icpx", "a.cpp"}, "driver clang"},
      {{"clang-linker-wrapper"}, "offload-link clang-linker-wrapper"},
      {{"clang-sycl-linker"}, "device-link clang-sycl-linker"},
      {{"clang-nvlink-wrapper"}, "device-link clang-nvlink-wrapper"},
      {{"llvm-link-22"}, "device-link llvm-link"},
      {{"nvlink"}, "device-link nvlink"},
      {{"spirv-to-ir-wrapper"}, "device-import spirv-to-ir-wrapper"},
      {{"clang-offload-deps"}, "device-symbols clang-offload-deps"},
      {{"sycl-post-link"}, "post-link sycl-post-link"},
      {{"file-table-tform"}, "table file-table-tform"},
      {{"llvm-spirv"}, "device-codegen llvm-spirv"},
      {{"ptxas"}, "device-assemble ptxas"},
      {{"ocloc-26.27.1"}, "device-assemble ocloc"},
      {{"opencl-aot"}, "device-assemble opencl-aot"},
      {{"fatbinary"}, "bundle fatbinary"},
      {{"clang-offload-bundler"}, "bundle clang-offload-bundler"},
      {{"clang-offload-bundler", "-list"}, "list clang-offload-bundler"},
      {{"clang-offload-bundler", "-unbundle"}, "unbundle clang-offload-bundler"},
      {{"clang-offload-packager"}, "bundle clang-offload-packager"},
      {{"llvm-offload-binary"}, "bundle llvm-offload-binary"},
      {{"clang-offload-wrapper"}, "wrap clang-offload-wrapper"},
      {{"llc"}, "wrap llc"},
      {{"llvm-mc"}, "wrap llvm-mc"},
      {{"append-file"}, "append append-file"},
      {{"ld.lld", "-plugin-opt=mcpu=gfx90a"}, "device-codegen lld"},
      {{"lld", "-m", "elf_x86_64"}, "host-link lld"},
      {{"x86_64-linux-gnu-ld.bfd"}, "host-link ld"},
      {{"ld.gold"}, "host-link ld.gold"},
      {{"/usr/bin/ld"}, "host-link ld"},
      {{"as"}, "host-assemble as"},
      {{"llvm-ar"}, "archive llvm-ar"},
      {{"gcc-ar"}, "archive ar"},
      {{"mold"}, "other mold"},
      {{"tar"}, "other tar"}};
  for (const auto &[argv, expected] : rows)
    EXPECT_EQ(role_of(argv).kind + " " + role_of(argv).tool, expected);
}

TEST(Temporaries, EndAtTheNextItemAndNotAtEveryComma) {
  EXPECT_THAT(temporaries_in("--image=file=/t/a, b.bc,triple=x", "/t"), ElementsAre("/t/a, b.bc"));
  EXPECT_THAT(temporaries_in("-outputs=/t/a,/t/b", "/t"), ElementsAre("/t/a", "/t/b"));
  EXPECT_THAT(temporaries_in("/t/a|/t/b\n/t/c\n", "/t"), ElementsAre("/t/a", "/t/b", "/t/c"));
  EXPECT_THAT(temporaries_in("/tmp/a", "/t"), IsEmpty());
}

TEST(Plan, LinksStagesByTheirFiles) {
  const auto stages = plan({{"llvm-link", "a.bc", "-o", "/t/x/a.bc"},
                            {"llvm-link", "b.bc", "-o", "/t/x/b.bc"},
                            {"ld", "-o", "out", "/t/x/a.bc", "/t/x/b.bc", "--temp=/t/x"}});
  EXPECT_THAT(stages[1].needs, IsEmpty());
  EXPECT_THAT(stages[2].needs, ElementsAre(0, 1));
  EXPECT_THAT(stages[2].outputs, ElementsAre("out"));
}

TEST(Plan, GivesEachFileOneWriter) {
  const Arguments compile{"clang", "-cc1", "-fsycl-int-header=/t/a.h", "-dependency-file", "a.d"};
  const auto stages = plan({compile, compile, {"clang", "-cc1", "-include", "/t/a.h"}});
  EXPECT_THAT(stages[0].outputs, ElementsAre("/t/0-a.d", "/t/0-a.h"));
  EXPECT_THAT(stages[1].outputs, ElementsAre("a.d", "/t/a.h"));
  EXPECT_THAT(stages[1].needs, IsEmpty());
  EXPECT_THAT(stages[2].needs, ElementsAre(1));
}

TEST(Plan, AcceptsAnOutputThatIsNamedTwice) {
  EXPECT_EQ(plan({{"ld", "-o", "a", "-o", "a"}}).size(), 1U);
}

TEST(Plan, ExpandsAFanOutToOneStagePerImage) {
  const auto stages =
      plan({{"llvm-foreach", "--in-file-list=/t/in.s", "--in-replace=/t/in.s",
             "--out-file-list=/t/out.o", "--out-replace=/t/out.o", "--out-ext=cubin", "--", "ptxas",
             "--output-file", "/t/out.o", "/t/in.s"}});
  const auto images = llvm::cantFail(expand(stages[0], {"/t/p.s\n/t/q.s\n"}));
  ASSERT_EQ(images.size(), 2U);
  EXPECT_THAT(images[1].argv, ElementsAre("ptxas", "--output-file", "/t/out_1.cubin", "/t/q.s"));
  EXPECT_THAT(llvm::cantFail(expand(stages[0], {""})), IsEmpty());
}

TEST(Plan, RefusesUnknownProgramsAndOptions) {
  EXPECT_THAT(error_of(make_plan({{"objcopy", "a.o"}}, "/t")), HasSubstr("objcopy"));
  EXPECT_THAT(error_of(make_plan({{"llvm-foreach", "--new", "--", "ptxas"}}, "/t")),
              HasSubstr("--new"));
}

bool starts_so(const std::string &source, const std::string &header = "") {
  const std::map<std::string, std::string> files{{"src/a.cpp", source}, {"inc/own.hpp", header}};
  return starts_with_sycl({"clang", "-I", "inc", "src/a.cpp"}, [&](const std::string &path) {
    return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
  });
}

TEST(LeadingIncludes, AllowCommentsGuardsAndStandardHeaders) {
  EXPECT_TRUE(starts_so(
      "\xEF\xBB\xBF// a\r\n/* b\n*/ #include <vector>\r\n# include <sycl/sycl.hpp> // c\r\n"));
  EXPECT_TRUE(starts_so("#include \"own.hpp\"\n", "#pragma once\n#include <sycl/sycl.hpp>\n"));
  EXPECT_TRUE(
      starts_so("#include <own.hpp>\n", "#ifndef OWN_H\n#define OWN_H\n#include <CL/sycl.hpp>\n"));
}

TEST(LeadingIncludes, RefuseWhateverCouldReachTheHeader) {
  const std::string sycl = "#include <sycl/sycl.hpp>\n";
  for (const std::string before :
       {"#define NDEBUG\n", "int x;\n", "#if 0\n", "#include <other/lib.h>\n", "// a \\\n",
        "#pragma pack(1)\n", "#include MACRO\n", "#include <QtCore>\n", "#include \"own.hpp\"\n"})
    EXPECT_FALSE(starts_so(before + sycl, "#ifndef NDEBUG\n#define NDEBUG\n#endif\n")) << before;
  EXPECT_FALSE(starts_so("#include <vector>\n"));
}

} // namespace
