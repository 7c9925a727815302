#pragma once

#define MANDELD_VERSION "0.1.0"
