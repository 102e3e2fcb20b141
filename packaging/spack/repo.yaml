repo:
  namespace: rankscope
