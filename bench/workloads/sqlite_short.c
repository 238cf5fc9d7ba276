/* One small query, so that starting and ending are most of the run. */
#include <stddef.h>
#include "sqlite3.h"

int main(void) {
  sqlite3 *db;
  const char *sql = "create table t(k); insert into t values (1); select k from t;";
  return sqlite3_open(":memory:", &db) || sqlite3_exec(db, sql, NULL, NULL, NULL) || sqlite3_close(db);
}
