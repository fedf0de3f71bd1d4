#include "core/container/member_set.h"

namespace rung {

bool MemberSet::Contains(std::string_view member) const {
  return table_ ? table_->Contains(member) : list_.Find(member).has_value();
}

std::string_view MemberSet::At(size_t position) const {
  if (table_) return table_->key(table_->HandleAt(position));
  std::string_view member;
  list_.Visit(position, 1, Direction::kForward, [&](const RankedItem& item) {
    member = item.member;
    return false;
  });
  return member;
}

void MemberSet::ForEach(MemberVisitor visit) const {
  if (table_) {
    table_->ForEach([&](std::string_view member, auto) { return visit(member); });
  } else {
    list_.Visit(0, size(), Direction::kForward,
                [&](const RankedItem& item) { return visit(item.member); });
  }
}

uint64_t MemberSet::Scan(uint64_t cursor, MemberVisitor visit) const {
  if (table_) {
    return table_->Scan(cursor, [&](std::string_view member, auto) { return visit(member); });
  }
  return list_.Scan(cursor, [&](const RankedItem& item) { return visit(item.member); });
}

bool MemberSet::Insert(std::string_view member, const ZiplistLimits& limits) {
  if (table_) return table_->Insert(member).second;
  if (Contains(member)) return false;
  if (limits.Allow(size() + 1, member)) {
    list_.Put(member, {});
    return true;
  }
  table_ = std::make_unique<Table>();
  list_.Scan(0, [&](const RankedItem& item) { return table_->Insert(item.member).second; });
  table_->Insert(member);
  list_ = Ziplist(0);
  return true;
}

bool MemberSet::Erase(std::string_view member) {
  return table_ ? table_->Erase(member) : list_.Erase(member);
}

}  // namespace rung
