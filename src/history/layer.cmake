find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
add_layer(history
  USES base clients/kubernetes clients/nomad cluster inventory logs model
  LIBRARIES OpenSSL::Crypto PostgreSQL::PostgreSQL SQLite::SQLite3)
