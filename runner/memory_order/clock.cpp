#include "memory_order/clock.hpp"

#include <algorithm>

namespace collrun::runner::memory_order {

const ClockNode::Child* ClockNode::find(std::uint32_t key) const {
  const auto found = std::ranges::lower_bound(children, key, {}, &Child::key);
  return found != children.end() && found->key == key ? &*found : nullptr;
}

namespace {

using NodePointer = Shared<ClockNode>;
using Children = std::pmr::vector<ClockNode::Child>;

NodePointer make_node(ClockStore& store, Time time, Children children) {
  Time latest = time;
  for (const ClockNode::Child& child : children) latest = std::max(latest, child.node->latest);
  return share(ClockNode{store, time, latest, std::move(children)}, store.memory);
}

NodePointer make_parent(ClockStore& store, Time time, std::uint32_t key, NodePointer child) {
  Children children(&store.memory);
  if (child) children.push_back({key, std::move(child)});
  return make_node(store, time, std::move(children));
}

NodePointer joined(const NodePointer& left, const NodePointer& right, Time floor, std::size_t depth);

/// `floor` is the time of the nodes above. It returns one of the two where it can, so that clocks go on sharing.
NodePointer merged(const NodePointer& left, const NodePointer& right, Time floor, std::size_t depth) {
  const Time time = std::max(left->time, right->time);
  floor = std::max(floor, time);
  Children children(&left->store.memory);
  children.reserve(std::max(left->children.size(), right->children.size()) + 1);
  auto first = left->children.begin();
  auto second = right->children.begin();
  while (first != left->children.end() || second != right->children.end()) {
    ClockNode::Child child;
    if (second == right->children.end() || (first != left->children.end() && first->key < second->key)) {
      child = *first++;
    } else if (first == left->children.end() || second->key < first->key) {
      child = *second++;
    } else {
      child = {first->key, joined(first->node, second->node, floor, depth + 1)};
      ++first;
      ++second;
    }
    if (child.node->latest > floor) children.push_back(std::move(child));
  }
  if (time == left->time && children == left->children) return left;
  if (time == right->time && children == right->children) return right;
  return make_node(left->store, time, std::move(children));
}

NodePointer joined(const NodePointer& left, const NodePointer& right, Time floor, std::size_t depth) {
  if (left == right || right->latest <= std::max(floor, left->time)) return left;
  if (left->latest <= std::max(floor, right->time)) return right;
  const bool is_worth_keeping =
      depth == static_cast<std::size_t>(Level::block) && left->children.size() > 1 && right->children.size() > 1;
  if (!is_worth_keeping) return merged(left, right, floor, depth);
  std::vector<ClockStore::Join>& joins = left->store.recent_joins;
  const std::hash<const void*> hash;
  ClockStore::Join& join = joins[(hash(left.get()) * 31 + hash(right.get())) % joins.size()];
  if (join.left != left || join.right != right) join = {left, right, merged(left, right, 0, depth)};
  return join.result;
}

NodePointer branch(const NodePointer& node, const Path& path, std::size_t depth, std::size_t end) {
  if (depth == end) return node;
  const ClockNode::Child* child = node->find(path[depth]);
  return make_parent(node->store, node->time, path[depth],
                     child != nullptr ? branch(child->node, path, depth + 1, end) : nullptr);
}

}  // namespace

Clock::Clock(const Path& path, Level level, Time time, ClockStore& store)
    : root_(make_parent(store, time, 0, nullptr)) {
  for (auto depth = static_cast<std::size_t>(level); depth > 0; --depth) {
    root_ = make_parent(store, 0, path[depth - 1], std::move(root_));
  }
}

bool Clock::covers(const Path& path, Time time, Level level) const {
  const ClockNode* node = root_.get();
  for (std::size_t depth = 0; node != nullptr && depth < static_cast<std::size_t>(level); ++depth) {
    const ClockNode::Child* child = node->find(path[depth]);
    node = child != nullptr ? child->node.get() : nullptr;
    if (node != nullptr && time < node->time) return true;
  }
  return false;
}

Clock Clock::only(const Path& path, Level level) const {
  Clock part;
  if (root_) part.root_ = branch(root_, path, 0, static_cast<std::size_t>(level));
  return part;
}

Clock& Clock::operator|=(const Clock& other) {
  if (other.root_ && root_ != other.root_) root_ = root_ ? joined(root_, other.root_, 0, 0) : other.root_;
  return *this;
}

}  // namespace collrun::runner::memory_order
