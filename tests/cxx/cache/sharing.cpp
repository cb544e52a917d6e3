#include "cache/portable.h"

#include "llvm/ADT/STLExtras.h"

#include <gmock/gmock.h>

using namespace offloadkit;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {

using Kind = Fact::Kind;

Site site_in(const std::string &cwd, const Variables &variables = {}) {
  return {cwd, Environment(variables), "", "", "/scratch/1"};
}

TEST(Bases, GiveTheSameLabelsToTheSameFoldersElsewhere) {
  const auto abstract = [](const std::string &tools, const std::string &code) {
    const Arguments words{tools + "/dpcpp/bin/compiler/clang",
                          "-internal-isystem",
                          tools + "/cuda/include",
                          tools + "/rocm/amdgcn/bitcode/ocml.bc",
                          "-I" + code + "/include",
                          "-I/usr/include",
                          code + "/src/a.cpp"};
    const Bases bases(words, site_in(code + "/build"));
    Arguments result;
    Labels used;
    for (const std::string &word : words)
      EXPECT_EQ(bases.concrete(result.emplace_back(bases.abstract_text(word, used))), word);
    return result;
  };
  EXPECT_EQ(abstract("/home/a/tools", "/home/a/app"), abstract("/var/lib/ci/t", "/usr/src/my app"));
}

TEST(Bases, LeaveALongerNameAndAnInnerFolderAlone) {
  const Bases bases({"ld"}, site_in("/src"));
  Labels used;
  for (const char *text : {"/src2/a", "/opt/src/a", "/src x/a"})
    EXPECT_EQ(bases.abstract_text(text, used), text);
  EXPECT_EQ(bases.concrete(bases.abstract_text("\1code0\1", used)), "\1code0\1");
  EXPECT_THAT(used, IsEmpty());
  EXPECT_FALSE(bases.concrete("\1unknown\1"));
}

TEST(Ties, FollowFromArgumentsThatCarryAPathIntoTheOutput) {
  const auto tied = [](Arguments words) {
    words.insert(words.begin(), {"/usr/bin/clang", "-cc1", "-I/app/include"});
    const Site site = site_in("/app");
    return tied_by_arguments(words, role_of(words), Bases(words, site), site);
  };
  EXPECT_THAT(tied({"-O2"}), IsEmpty());
  EXPECT_THAT(tied({"-debug-info-kind=limited", "-fdebug-prefix-map=/app=."}), IsEmpty());
  for (const char *word : {"-debug-info-kind=limited", "-DDATA=\"/app/data\"", "-fsanitize=address",
                           "-frandom-seed=/app/a.o", "-funique-internal-linkage-names"})
    EXPECT_THAT(tied({word}), ElementsAre("code0")) << word;
}

TEST(Ties, APathShowsAtAnyBitAndInAnyWidth) {
  for (const unsigned width : {7, 8})
    for (unsigned shift = 0; shift < 8; ++shift) {
      std::string bytes(40, '\0');
      size_t at = 64 + shift;
      for (const char letter : llvm::StringRef("/home/a/app"))
        for (unsigned bit = 0; bit < width; ++bit, ++at)
          bytes[at / 8] = static_cast<char>(bytes[at / 8] | (letter >> bit & 1) << at % 8);
      EXPECT_TRUE(shows(bytes, "/home/a/app")) << width << " " << shift;
      EXPECT_FALSE(shows(bytes, "/home/a/apq"));
    }
  EXPECT_TRUE(shows(llvm::StringRef("/\0a\0p\0p\0", 8), "/app"));
  EXPECT_TRUE(shows("/home/caf\\303\\251/x", "/home/café"));
}

class Passages : public testing::Test {
protected:
  Passage passage(const Variables &variables = {}) {
    const Arguments argv{"/usr/bin/ld", "in.o", "-o", "out"};
    const Site site = site_in("/", variables);
    return {stage_key(argv, role_of(argv), "", witness, site), argv, role_of(argv), site};
  }
  bool accepts(const PortableEntry &sent) {
    return passage().receive(sent, false, witness).has_value();
  }
  Store store{"", 0};
  Witness witness{store};
  InputScanner scanner{store};
  const Fact true_fact{Kind::Type, "/proc", "folder"};
};

TEST_F(Passages, AnEntryWritesNothingButWhatTheStageCould) {
  const std::string scratch("\0scratch\0", 9);
  EXPECT_TRUE(accepts({.facts = {true_fact}, .outputs = {{"out"}, {scratch + "/a.o"}}}));
  for (const std::string &path : {std::string("in.o"), std::string("/etc/profile"),
                                  std::string("../out"), std::string("out/x"), scratch + "/../../x",
                                  scratch + "2/x", std::string("out\0\0x", 6), std::string()})
    EXPECT_FALSE(accepts({.facts = {true_fact}, .outputs = {{"out"}, {path}}})) << path;
}

TEST_F(Passages, AnEntryWithoutItsOutputOrWithoutSoundFactsIsRefused) {
  EXPECT_FALSE(accepts({.facts = {true_fact}}));
  EXPECT_FALSE(accepts({.outputs = {{"out"}}}));
  EXPECT_FALSE(accepts({.facts = {{Kind{99}, "/absent"}}, .outputs = {{"out"}}}));
  EXPECT_FALSE(accepts({.facts = {{Kind::Type, "\1unknown\1/x"}}, .outputs = {{"out"}}}));
}

TEST_F(Passages, AStampFromElsewhereProvesNothing) {
  const Fact stamped{Kind::Content, "/etc/passwd", "another digest", Witness::stamp("/etc/passwd")};
  ASSERT_NE(stamped.stamp, Stamp{});
  EXPECT_FALSE(accepts({.facts = {stamped}, .outputs = {{"out"}}}));
}

TEST_F(Passages, NeitherAFailureNorTheDigestOfASecretLeaves) {
  const auto leaves = [&](const std::string &variable, int exit_code) {
    Parcel parcel{"bytes"};
    const Entry entry{.facts = {{Kind::Variable, variable, "digest"}},
                      .outputs = {{"out"}},
                      .ending = {.exit_code = exit_code}};
    return passage({{variable, "value"}}).send(entry, parcel, scanner).has_value();
  };
  EXPECT_TRUE(leaves("ROCM_PATH", 0));
  EXPECT_FALSE(leaves("ROCM_PATH", 1));
  EXPECT_FALSE(leaves("AWS_SECRET_ACCESS_KEY", 0));
}

TEST_F(Passages, TheLoadersVariablesAreInTheKeyAndTheLocaleIsNot) {
  EXPECT_EQ(passage({{"LANG", "fr_FR"}}).digest(), passage().digest());
  EXPECT_NE(passage({{"LD_PRELOAD", "x.so"}}).digest(), passage().digest());
}

} // namespace
