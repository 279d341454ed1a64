"""`attention`: softmax(Q x K^T) x V, on cube and vector cores together."""
