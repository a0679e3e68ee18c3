void vector_add(
