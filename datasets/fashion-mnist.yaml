name: fashion-mnist
credit: Fashion-MNIST, by Xiao, Rasul and Vollgraf of Zalando Research (2017)
classes: [T-shirt/top, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
counts: [60000, 10000]
content: 94af1316965de3a7bcc9e0f5a5271d025dbbfe02d54d6ce04c9c83c582c1c0be
forms:
  - format: idx
    train: [train-images-idx3-ubyte.gz, train-labels-idx1-ubyte.gz]
    test: [t10k-images-idx3-ubyte.gz, t10k-labels-idx1-ubyte.gz]
    mirrors: [https://storage.googleapis.com/tensorflow/tf-keras-datasets/]
    sha256:
      train-images-idx3-ubyte.gz: 3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84
      train-labels-idx1-ubyte.gz: a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845
      t10k-images-idx3-ubyte.gz: 346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073
      t10k-labels-idx1-ubyte.gz: 67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5
