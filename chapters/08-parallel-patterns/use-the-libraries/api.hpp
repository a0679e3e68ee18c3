#pragma once

#include <cuda_runtime_api.h>

// `items` is a row-major matrix of n rows and `dims` columns. An item's score is the dot product of
// its row with `query`. Lists the numbers of the items in `ids`, and their scores in `scores`, from
// the highest score to the lowest. Of equal scores, the item with the lower number comes first.
void rank_items(const float* items, const float* query, int n, int dims, int* ids, float* scores,
                cudaStream_t stream);
