name: digits
credit: Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak (1998), from scikit-learn
classes: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
counts: [1797, 0]
forms:
  - format: scikit-learn-digits
