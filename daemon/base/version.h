#pragma once

#define MANDELD_VERSION "0.2.0"
