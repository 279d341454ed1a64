constexpr uint32_t ROWS = 32;
constexpr uint32_t COLUMNS = 1024;
constexpr uint32_t PANEL = 256;
