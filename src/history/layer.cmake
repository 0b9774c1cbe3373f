find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
add_layer(history
  USES activity base clients/kubernetes clients/nomad cluster forecast inventory kinds logs model
  LIBRARIES OpenSSL::Crypto PostgreSQL::PostgreSQL SQLite::SQLite3)
