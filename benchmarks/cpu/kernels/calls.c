// Direct calls: recursion, and walks of a binary search tree.
#include "support.h"

typedef struct Node {
  struct Node *left, *right;
  uint32_t key;
} Node;

static Node nodes[4096];

__attribute__((noinline)) static uint64_t fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__attribute__((noinline)) static Node *insert(Node *tree, Node *node) {
  if (!tree) return node;
  if (node->key < tree->key) tree->left = insert(tree->left, node);
  else tree->right = insert(tree->right, node);
  return tree;
}

__attribute__((noinline)) static uint64_t digest(const Node *tree, uint64_t salt) {
  return tree ? digest(tree->left, salt + 1) * 31 + (digest(tree->right, salt) ^ tree->key) : salt;
}

static uint64_t workload(void) {
  uint64_t sum = fibonacci(39 + (next_random() == 0));
  for (int round = 0; round < 300; round++) {
    Node *tree = 0;
    for (int i = 0; i < 4096; i++) {
      nodes[i] = (Node){.key = next_random()};
      tree = insert(tree, &nodes[i]);
    }
    for (int walk = 0; walk < 10; walk++) sum += digest(tree, sum);
  }
  return sum;
}
