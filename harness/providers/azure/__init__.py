"""The provider `azure`: a front that shows the fake cloud as Azure's virtual machine scale sets."""
