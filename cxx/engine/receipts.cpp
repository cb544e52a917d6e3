#include "engine/receipts.h"

#include "cache/codec.h"

#include "llvm/ADT/STLExtras.h"

namespace offloadkit {

void fields(auto &codec, Receipt &receipt) {
  codec(receipt.output, receipt.command, receipt.facts, receipt.out, receipt.err, receipt.seconds,
        receipt.peak_memory, receipt.stages);
}

namespace {

struct Saved {
  std::vector<Fact> facts;
  std::vector<Receipt> receipts;
};

void fields(auto &codec, Saved &saved) { codec(saved.facts, saved.receipts); }

} // namespace

Receipts::Receipts(std::string file) : file(std::move(file)) {
  Saved saved = decode<Saved>(read_file(this->file)).value_or(Saved{});
  facts = std::move(saved.facts);
  for (Receipt &receipt : saved.receipts)
    if (llvm::all_of(receipt.facts, [&](uint32_t position) { return position < facts.size(); }))
      receipts[receipt.output] = std::move(receipt);
}

const Receipt *Receipts::find(llvm::StringRef output) const {
  const auto found = receipts.find(output);
  return found == receipts.end() ? nullptr : &found->second;
}

bool Receipts::holds(const Receipt &receipt, Witness &witness, const Site &site) {
  return llvm::all_of(receipt.facts, [&](uint32_t position) {
    Fact &fact = facts[position];
    const Stamp before = fact.stamp;
    const bool held = witness.holds(fact, site);
    changed |= fact.stamp != before;
    return held;
  });
}

uint32_t Receipts::intern(const Fact &fact) {
  const auto name = [](const Fact &fact) {
    return static_cast<char>(fact.kind) + fact.name + '\0' + fact.value;
  };
  if (positions.empty())
    for (const auto &[position, known] : llvm::enumerate(facts))
      positions[name(known)] = position;
  const auto [entry, is_new] = positions.try_emplace(name(fact), facts.size());
  if (is_new)
    facts.push_back(fact);
  return entry->second;
}

void Receipts::set(const std::string &output, const std::string &command, const Outcome &outcome) {
  const Record &record = outcome.record;
  Receipt receipt{output,
                  command,
                  {},
                  record.out,
                  record.err,
                  record.run_seconds + record.saved_seconds,
                  record.peak_memory,
                  record.stages_run + record.stages_reused};
  if (!command.empty())
    for (const Fact &fact : outcome.seen.facts)
      receipt.facts.push_back(intern(fact));
  receipts[output] = std::move(receipt);
  changed = true;
}

void Receipts::adopt(const Receipts &other, const std::vector<std::string> &outputs) {
  std::vector<uint32_t> moved(other.facts.size(), UINT32_MAX);
  for (const std::string &output : outputs) {
    const Receipt *receipt = other.find(output);
    if (!receipt)
      continue;
    for (uint32_t &position : (receipts[output] = *receipt).facts) {
      if (moved[position] == UINT32_MAX)
        moved[position] = intern(other.facts[position]);
      position = moved[position];
    }
    changed = true;
  }
}

std::vector<Fact> Receipts::facts_of(const std::vector<std::string> &outputs) const {
  std::vector<bool> listed(facts.size());
  std::vector<Fact> found;
  for (const std::string &output : outputs)
    if (const Receipt *receipt = find(output))
      for (const uint32_t position : receipt->facts)
        if (!listed[position]) {
          listed[position] = true;
          found.push_back(facts[position]);
        }
  return found;
}

void Receipts::save() {
  if (!changed)
    return;
  Saved saved;
  std::vector<uint32_t> moved(facts.size(), UINT32_MAX);
  for (const auto &entry : receipts)
    for (uint32_t &position : saved.receipts.emplace_back(entry.second).facts) {
      if (moved[position] == UINT32_MAX) {
        moved[position] = saved.facts.size();
        saved.facts.push_back(facts[position]);
      }
      position = moved[position];
    }
  replace_file(file, encode(saved));
}

} // namespace offloadkit
