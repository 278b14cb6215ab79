// A small program to ask questions about. README.md beside it has the command that compiles it.

struct Overdrawn {
  long missing;
};

struct Account {
  long balance;
  long limit;
};

static long fees_collected;

static long available(const Account &account) { return account.balance + account.limit; }

static void check_funds(const Account &account, long amount) {
  if (amount > available(account))
    throw Overdrawn{amount - available(account)};
}

static void charge_fee(Account &account) {
  account.balance -= 1;
  fees_collected += 1;
}

void deposit(Account &account, long amount) {
  account.balance += amount;
  charge_fee(account);
}

void withdraw(Account &account, long amount) {
  check_funds(account, amount);
  account.balance -= amount;
}

void transfer(Account &from, Account &to, long amount) {
  withdraw(from, amount);
  deposit(to, amount);
}

long fees() { return fees_collected; }

// Two functions that call each other: only an optimistic analysis sees that neither throws.
long in_credit(const Account *accounts, int count);

long skip_debtor(const Account *accounts, int count) { return in_credit(accounts + 1, count - 1); }

long in_credit(const Account *accounts, int count) {
  if (count == 0)
    return 0;
  if (accounts->balance < 0)
    return skip_debtor(accounts, count);
  return accounts->balance + in_credit(accounts + 1, count - 1);
}
