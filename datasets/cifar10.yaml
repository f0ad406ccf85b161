name: cifar10
credit: CIFAR-10, from Krizhevsky, Learning Multiple Layers of Features from Tiny Images (2009)
classes: [airplane, automobile, bird, cat, deer, dog, frog, horse, ship, truck]
counts: [50000, 10000]
content: 0d400afbd4305bbadb1fda2a3fb572c5c219c1407521c60a7e44227fd596e939
forms:
  - format: parquet
    train: [train-00000-of-00001.parquet]
    test: [test-00000-of-00001.parquet]
    mirrors:
      - https://huggingface.co/datasets/uoft-cs/cifar10/resolve/0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/
    sha256:
      train-00000-of-00001.parquet: 8428b53a88a11ac374111006708df51469e315a22ac6d66470afd9c78d2ae883
      test-00000-of-00001.parquet: 841389e6f2d64f28bf17310e430aebac20ec3ba611a3c5e231dc93c645ce84de
  - format: cifar-binary
    archive: cifar-10-binary.tar.gz
    train:
      - cifar-10-batches-bin/data_batch_1.bin
      - cifar-10-batches-bin/data_batch_2.bin
      - cifar-10-batches-bin/data_batch_3.bin
      - cifar-10-batches-bin/data_batch_4.bin
      - cifar-10-batches-bin/data_batch_5.bin
    test: [cifar-10-batches-bin/test_batch.bin]
    mirrors: [https://www.cs.toronto.edu/~kriz/]
    sha256:
      cifar-10-binary.tar.gz: c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd
  - format: cifar-python # Read from the cache only: its host is the one above.
    archive: cifar-10-python.tar.gz
    train:
      - cifar-10-batches-py/data_batch_1
      - cifar-10-batches-py/data_batch_2
      - cifar-10-batches-py/data_batch_3
      - cifar-10-batches-py/data_batch_4
      - cifar-10-batches-py/data_batch_5
    test: [cifar-10-batches-py/test_batch]
