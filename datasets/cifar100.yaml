name: cifar100
credit: CIFAR-100, from Krizhevsky, Learning Multiple Layers of Features from Tiny Images (2009)
classes: [
  apple, aquarium_fish, baby, bear, beaver, bed, bee, beetle, bicycle, bottle,
  bowl, boy, bridge, bus, butterfly, camel, can, castle, caterpillar, cattle,
  chair, chimpanzee, clock, cloud, cockroach, couch, crab, crocodile, cup, dinosaur,
  dolphin, elephant, flatfish, forest, fox, girl, hamster, house, kangaroo, keyboard,
  lamp, lawn_mower, leopard, lion, lizard, lobster, man, maple_tree, motorcycle, mountain,
  mouse, mushroom, oak_tree, orange, orchid, otter, palm_tree, pear, pickup_truck, pine_tree,
  plain, plate, poppy, porcupine, possum, rabbit, raccoon, ray, road, rocket,
  rose, sea, seal, shark, shrew, skunk, skyscraper, snail, snake, spider,
  squirrel, streetcar, sunflower, sweet_pepper, table, tank, telephone, television, tiger, tractor,
  train, trout, tulip, turtle, wardrobe, whale, willow_tree, wolf, woman, worm,
]
counts: [50000, 10000]
forms:
  - format: parquet
    label: fine_label
    train: [train-00000-of-00001.parquet]
    test: [test-00000-of-00001.parquet]
    mirrors:
      - https://huggingface.co/datasets/uoft-cs/cifar100/resolve/aadb3af77e9048adbea6b47c21a81e47dd092ae5/cifar100/
    sha256:
      train-00000-of-00001.parquet: 694865d6b990e234804f01268586c41e88bcbbb75e20858432c05ad4081aca23
      test-00000-of-00001.parquet: 98776c529bb146a9c791229df74a5cf076be9b43d82dbbd334b6a7788d73dc68
  - format: cifar-binary
    label: fine_label
    archive: cifar-100-binary.tar.gz
    train: [cifar-100-binary/train.bin]
    test: [cifar-100-binary/test.bin]
    mirrors: [https://www.cs.toronto.edu/~kriz/]
    sha256:
      cifar-100-binary.tar.gz: 58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec
  - format: cifar-python
    label: fine_label
    archive: cifar-100-python.tar.gz
    train: [cifar-100-python/train]
    test: [cifar-100-python/test]
