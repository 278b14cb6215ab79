//// virtual_call
int cat_food, dog_food;
struct Animal { virtual int *food() = 0; };
struct Cat : Animal { int *food() override { return &cat_food; } };
struct Dog : Animal { int *food() override { return &dog_food; } };
int main() {
  Animal *cat = new Cat, *dog = new Dog;
  int *p = cat->food(), *q = dog->food();
  NO_ALIAS(p, q);
  ALIAS(q, &dog_food);
}

//// overridden
struct Base { int own; virtual int *get() { return &own; } };
struct Derived : Base { int more; int *get() override { return &more; } };
static int *ask(Base &b) { return b.get(); }
int main() {
  Base b;
  Derived d;
  int *p = ask(b), *q = ask(d);
  ALIAS(q, &d.more);
  NO_ALIAS(q, &d.own);
  NO_ALIAS(p, q);
}

//// two_bases
struct Reader { int *source; };
struct Writer { int *sink; };
struct Pipe : Reader, Writer {};
int main() {
  int in, out;
  Pipe pipe;
  Reader *r = &pipe;
  Writer *w = &pipe;
  r->source = &in;
  w->sink = &out;
  NO_ALIAS(r, w);
  NO_ALIAS(pipe.source, pipe.sink);
  ALIAS(static_cast<Pipe *>(w), r);
}

//// thunk
struct Named { virtual char *name() = 0; };
struct Sized { virtual int *size() = 0; };
struct File : Named, Sized {
  char text[8];
  int bytes;
  char *name() override { return text; }
  int *size() override { return &bytes; }
};
int main() {
  File *file = new File;
  Named *named = file;
  Sized *sized = file;
  int *size = sized->size();
  char *name = named->name();
  ALIAS(size, &file->bytes);
  NO_ALIAS(size, name);
}

//// diamond
struct Top { int *shared; };
struct Left : virtual Top { int *left; };
struct Right : virtual Top { int *right; };
struct Bottom : Left, Right {};
int main() {
  int a, b, c;
  Bottom bottom;
  Left *l = &bottom;
  Right *r = &bottom;
  l->shared = &a, l->left = &b, r->right = &c;
  ALIAS(r->shared, &a);
  NO_ALIAS(&l->left, &r->right);
  NO_ALIAS(l->left, r->right);
}

//// constructor_called_twice
class View {
  int *data_;
public:
  explicit View(int *data) : data_(data) {}
  int *data() const { return data_; }
};
int main() {
  int a, b;
  View first(&a), second(&b);
  NO_ALIAS(first.data(), second.data());
  ALIAS(second.data(), &b);
}

//// owner
template <class T> class Owner {
  T *p;
public:
  explicit Owner(T *p) : p(p) {}
  Owner(Owner &&other) : p(other.p) { other.p = nullptr; }
  ~Owner() { delete p; }
  T *get() const { return p; }
};
int main() {
  int *raw = new int;
  Owner<int> a(raw), b(new int);
  Owner<int> c(static_cast<Owner<int> &&>(a));
  ALIAS(c.get(), raw);
  NO_ALIAS(c.get(), b.get());
}

//// references
static int &pick(int &a, int &, bool) { return a; }
int main() {
  int x, y;
  int &r = pick(x, y, true), &s = pick(y, x, true);
  ALIAS(&r, &x);
  NO_ALIAS(&r, &s);
}

//// lambda
int main() {
  int a, b, *target = &a;
  auto aim = [&](int *at) { target = at; };
  auto before = [target] { return target; };
  aim(&b);
  int *now = target, *then = before();
  ALIAS(now, &b);
  NO_ALIAS(now, then);
}

//// thrown
struct Error { int *culprit; };
static void fail(int *culprit) { throw Error{culprit}; }
int main() {
  int guilty, innocent;
  try {
    fail(&guilty);
  } catch (const Error &error) {
    ALIAS(error.culprit, &guilty);
    NO_ALIAS(error.culprit, &innocent);
  }
}

//// written_before_a_throw
static int idle, busy, other, *state;
static void work(bool fails) {
  state = &busy;
  if (fails) throw 1;
  state = &idle;
}
int main(int argc, char **) {
  state = &idle;
  try {
    work(argc == 1);
  } catch (int) {
  }
  ALIAS(state, &busy);
  NO_ALIAS(state, &other);
}

//// downcast
struct Node { virtual ~Node() {} };
struct Leaf : Node { int *value; };
int main() {
  int value, other;
  Leaf leaf;
  leaf.value = &value;
  Node *node = &leaf;
  Leaf *found = dynamic_cast<Leaf *>(node);
  ALIAS(found->value, &value);
  NO_ALIAS(found->value, &other);
}

//// pointer_to_member
struct Limits { int low, high; };
int main() {
  Limits limits, others;
  int Limits::*member = &Limits::high;
  ALIAS(&(limits.*member), &limits.high);
  NO_ALIAS(&(limits.*member), &limits.low);
  NO_ALIAS(&(limits.*member), &(others.*member));
}
