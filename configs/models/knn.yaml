description: A vote of the 10 nearest training rows, which are those that an LLM is shown.
family: knn
