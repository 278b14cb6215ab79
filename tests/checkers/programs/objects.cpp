// Each bad_RULE_* has a finding of that rule, and no ok_* has any.
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>

struct Owner {
  int *number;
  Owner() : number(new int(1)) {}
  ~Owner() { delete number; }
};
struct Shape {
  virtual ~Shape() {}
  virtual void draw(const char *text) { std::puts(text); }
};
struct Shell : Shape {
  void draw(const char *text) override { std::system(text); }
};
static std::mutex mutex;
static void destroy(int *&number) {
  delete number;
  number = nullptr;
}
static void may_throw() {
  if (std::rand())
    throw 1;
}
static void guarded() { std::lock_guard<std::mutex> guard(mutex); }

void ok_new_and_delete() {
  int *numbers = new int[4];
  numbers[0] = 1;
  delete[] numbers;
}
void bad_leak_new() {
  int *number = new int(1);
  std::printf("%d\n", *number);
}
void bad_use_after_free_delete() {
  Owner *owner = new Owner;
  int *number = owner->number;
  delete owner;
  *number = 2;
}
void ok_destructor_frees() {
  Owner owner;
  may_throw();
}
void bad_double_free_shallow_copy() {
  Owner owner;
  Owner copy = owner;
}
void ok_reference_cleared() {
  int *number = new int;
  destroy(number);
  destroy(number);
}
void ok_unique_pointer() {
  std::unique_ptr<int> number(new int(1));
  *number = 2;
}
void bad_use_after_free_unique_pointer() {
  std::unique_ptr<int> number(new int(1));
  int *raw = number.get();
  number.reset();
  *raw = 2;
}
void bad_leak_in_handler() {
  int *number = new int;
  try {
    may_throw();
    delete number;
  } catch (int) {
  }
}
void ok_freed_in_handler() {
  int *number = new int;
  try {
    may_throw();
  } catch (...) {
    delete number;
    return;
  }
  delete number;
}
void ok_virtual_destructor() {
  Shape *shape = new Shape;
  shape->draw(std::getenv("X"));
  delete shape;
}
void ok_guards_in_turn() {
  guarded();
  guarded();
}
void bad_taint_virtual() {
  Shape *shape = new Shell;
  shape->draw(std::getenv("X"));
  delete shape;
}
void bad_lock_nested_guards() {
  std::lock_guard<std::mutex> guard(mutex);
  guarded();
}

struct SmallArray {
  int *items;
  int room[4];
  SmallArray() : items(room) {}
  ~SmallArray() { release(); }
  void release() {
    if (items != room)
      delete[] items;
  }
  void grow(int size) {
    int *larger = new int[size];
    release();
    items = larger;
  }
};
void ok_small_buffer() {
  SmallArray array;
  array.grow(8);
  array.grow(16);
}
void bad_double_free_small_buffer() {
  SmallArray array;
  array.grow(8);
  array.release();
}

struct Text {
  enum { OWNS = 8 };
  char *start = nullptr;
  int flags = 0;
  ~Text() {
    if (flags & OWNS)
      delete[] start;
  }
  void copy(int more = 0) {
    start = new char[8];
    flags = more | OWNS;
  }
  void keep(int given) {
    start = new char[8];
    flags = given;
  }
};
void ok_flag_from_an_argument() {
  Text text;
  text.copy();
}
void bad_leak_flag_from_an_argument() {
  Text text;
  text.keep(1);
}
